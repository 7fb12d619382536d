// Called from tests/java/poller_checks.c.
public class Polled {
  static void nap(int milliseconds) throws InterruptedException {
    Thread.sleep(milliseconds); // the sleep
  }

  static void descend(int depth, int milliseconds) throws InterruptedException {
    if (depth > 1)
      descend(depth - 1, milliseconds);
    else
      nap(milliseconds);
  }

  static Thread startSleeper(int milliseconds) {
    Thread thread = new Thread(() -> {
      try {
        nap(milliseconds);
      } catch (InterruptedException stop) {
        throw new IllegalStateException(stop);
      }
    }, "the sleeper");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
