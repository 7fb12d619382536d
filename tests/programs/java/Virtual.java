// Virtual threads yield deep in their stacks, so that most frames wait in the heap as they work.
import java.lang.reflect.Method;

public class Virtual {
  static volatile long sink;

  static void work() {
    long x = sink;
    for (int i = 0; i < 100_000; i++)
      x = (x * 6364136223846793005L) ^ i;
    sink = x;
  }

  static void descend(int depth, int rounds) {
    if (depth > 0) {
      descend(depth - 1, rounds);
      return;
    }
    for (int i = 0; i < rounds; i++) {
      Thread.yield();
      work();
    }
  }

  static void shallowTask() { descend(19, 20); }

  static void deepTask() { descend(299, 20); }

  public static void main(String[] args) throws Exception {
    Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
    Runnable shallow = Virtual::shallowTask, deep = Virtual::deepTask;
    for (int round = 0; round < 60; round++) {
      Thread[] threads = new Thread[4];
      for (int i = 0; i < threads.length; i++)
        threads[i] = (Thread)start.invoke(null, i % 2 == 0 ? shallow : deep);
      for (Thread thread : threads)
        thread.join();
      if (round % 20 == 10)
        System.gc();
    }
  }
}
