// Java calls C, which calls back into Java, which calls C again. Takes the library's path.
public class Calls {
  static native long outer(int rounds);

  static native long inner(int rounds);

  static long callback(int rounds) { return inner(rounds); }

  public static void main(String[] args) {
    System.load(args[0]);
    for (int i = 0; i < 30_000; i++)
      outer(10_000);
  }
}
