// Runs its arguments as a command, as a build tool runs its tests.
public class Launch {
  public static void main(String[] args) throws Exception {
    System.exit(new ProcessBuilder(args).inheritIO().start().waitFor());
  }
}
