#include <stddef.h>

int JNI_OnLoad(void* machine, void* reserved);

int main(void) { return JNI_OnLoad(NULL, NULL); }
