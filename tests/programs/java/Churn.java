// Loads and unloads classes, deoptimises, throws, overflows its stack and calls C, for as many
// seconds as its argument says. The classes differ only in name, so they take each other's memory.
// Each one is called through the method that matches its name.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;
import java.util.zip.Deflater;

public class Churn {
  static volatile long sink;
  // Compiled code takes the target for a constant, so a new one deoptimises it where it runs.
  static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
  static final MethodHandle CONSTANT = SITE.dynamicInvoker();

  public static class Plugin0 implements LongUnaryOperator {
    public long applyAsLong(long x) {
      for (int i = 0; i < 200; i++)
        x = (x * 6364136223846793005L) ^ i;
      return x;
    }
  }

  static class Loader extends ClassLoader {
    Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
  }

  static void via1(LongUnaryOperator plugin) {
    for (int i = 0; i < 6_000; i++)
      sink = plugin.applyAsLong(sink);
  }

  static void via2(LongUnaryOperator plugin) {
    for (int i = 0; i < 6_000; i++)
      sink = plugin.applyAsLong(sink);
  }

  static void runPlugin(String template, int number) throws Exception {
    byte[] bytes =
        template.replace("Plugin0", "Plugin" + number).getBytes(StandardCharsets.ISO_8859_1);
    var plugin = (LongUnaryOperator) new Loader().define(bytes).getConstructor().newInstance();
    if (number == 1)
      via1(plugin);
    else
      via2(plugin);
  }

  static int overflow(int depth) { return overflow(depth + 1) + 1; }

  static int length(String text) {
    try {
      return text.length() + (int)CONSTANT.invokeExact();
    } catch (Throwable expected) {
      return 0;
    }
  }

  static void disturb(long end) {
    byte[] input = new byte[1 << 14], output = new byte[1 << 15];
    for (int round = 0; System.nanoTime() < end; round++) {
      Deflater deflater = new Deflater();
      deflater.setInput(input);
      deflater.finish();
      sink += deflater.deflate(output);
      deflater.end();
      for (int i = 0; i < 2_000; i++)
        sink += length(i % 500 == round % 1000 ? null : "text");
      try {
        if (round % 256 == 0)
          overflow(0);
      } catch (StackOverflowError expected) {
        sink++;
      }
    }
  }

  public static void main(String[] args) throws Exception {
    long end = System.nanoTime() + (long)(Double.parseDouble(args[0]) * 1e9);
    String template =
        new String(Churn.class.getResourceAsStream("Churn$Plugin0.class").readAllBytes(),
                   StandardCharsets.ISO_8859_1);
    Thread other = new Thread(() -> disturb(end));
    other.start();
    var classes = ManagementFactory.getClassLoadingMXBean();
    for (int round = 0; System.nanoTime() < end || classes.getUnloadedClassCount() < 20; round++) {
      runPlugin(template, 1 + Integer.bitCount(round) % 2);
      if (round % 3 == 2) {
        SITE.setTarget(MethodHandles.constant(int.class, round));
        System.gc();
      }
    }
    other.join();
    System.out.println(classes.getUnloadedClassCount());
  }
}
