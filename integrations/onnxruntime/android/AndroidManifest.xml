<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="lanewise.onnxruntime">
  <uses-sdk android:minSdkVersion="24" />
</manifest>
