workspace(name = "lanewise")

load("//third_party:repositories.bzl", "lanewise_repositories")

lanewise_repositories()
