package lanewise.onnxruntime;

/** Lanewise as a plugin execution provider for ONNX Runtime 1.24 or later. */
public final class Lanewise {
  private Lanewise() {}

  /** For OrtEnvironment.registerExecutionProviderLibrary. Android finds an app's own library by its name alone. */
  public static String getLibraryPath() {
    return "libonnxruntime_ep_lanewise.so";
  }

  /** The provider's name among OrtEnvironment.getEpDevices(). */
  public static String getEpName() {
    return "LanewiseExecutionProvider";
  }
}
