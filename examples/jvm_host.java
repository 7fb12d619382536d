// The Java half of jvm_host.c.
class Guest {
  static double sum;

  static void step(int i) { sum += Math.sqrt(i); }

  static void javaTurn(int milliseconds) {
    long end = System.nanoTime() + milliseconds * 1_000_000L;
    for (int i = 0; System.nanoTime() < end; i++)
      step(i);
  }
}
