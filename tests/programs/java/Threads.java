// Threads with long and non-ASCII names work in lambdas, while garbage keeps the collector busy.
import java.lang.management.ManagementFactory;

public class Threads {
  static final Object[] kept = new Object[200_000];

  static void größe𝒳() {
    var clock = ManagementFactory.getThreadMXBean();
    for (int i = 0; clock.getCurrentThreadCpuTime() < 2e8;)
      for (int end = i + 10_000; i < end; i++)
        kept[i % kept.length] = new long[16];
  }

  public static void main(String[] args) throws Exception {
    for (String name : new String[] {"a worker with a long name", "tâche-日本語"}) {
      Thread thread = new Thread(() -> größe𝒳(), name);
      thread.start();
      thread.join();
    }
    größe𝒳();
  }
}
