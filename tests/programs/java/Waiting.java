// Prints a line, then spins in one thread while others sleep and wait, until its input ends.
public class Waiting {
  static volatile long sink;

  static void spin() {
    long x = sink;
    for (int i = 0; i < 1_000_000; i++)
      x = (x * 6364136223846793005L) ^ i;
    sink = x;
  }

  static void nap() throws InterruptedException { Thread.sleep(1_000_000); }

  static synchronized void await() throws InterruptedException { Waiting.class.wait(); }

  interface Task {
    void run() throws InterruptedException;
  }

  static void start(String name, Task task) {
    Thread thread = new Thread(() -> {
      try {
        while (true)
          task.run();
      } catch (InterruptedException stop) {
        System.out.println("interrupted");
      }
    }, name);
    thread.setDaemon(true);
    thread.start();
  }

  public static void main(String[] args) throws Exception {
    start("the spinning worker", Waiting::spin);
    start("the sleeping worker", Waiting::nap);
    start("the waiting worker", Waiting::await);
    System.out.println("ready");
    if (args.length > 0)
      Thread.sleep(Long.parseLong(args[0]));
    else
      System.in.read();
  }
}
