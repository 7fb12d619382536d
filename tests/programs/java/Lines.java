// Two loops in one method take 75 and 25 percent of its time. It prints what it measured.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Locale;

public class Lines {
  static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
  static long first, second;

  static long twoLoops(long x, int count) {
    long start = CLOCK.getCurrentThreadCpuTime();
    // clang-format off
    for (int i = 0; i < 3 * count; i++) x = (x * 6364136223846793005L) ^ i; // the long loop
    long middle = CLOCK.getCurrentThreadCpuTime();
    for (int i = 0; i < count; i++) x = (x * 2862933555777941757L) ^ i; // the short loop
    // clang-format on
    first += middle - start;
    second += CLOCK.getCurrentThreadCpuTime() - middle;
    return x;
  }

  public static void main(String[] args) {
    long x = 1;
    while (first + second < 1e9)
      x = twoLoops(x, 1_000_000); // the call
    System.out.printf(Locale.ROOT, "%.4f %d%n", first / (double)(first + second), x);
  }
}
