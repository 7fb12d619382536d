// Nearly all of its time goes to finding keys in a tree, and next to none to adding the numbers.
import java.util.TreeMap;

public class Boxing {
  public static void main(String[] args) {
    String[] keys = new String[50_000];
    for (int i = 0; i < keys.length; i++)
      keys[i] = "item" + i;
    TreeMap<String, Long> sums = new TreeMap<>();
    for (long i = 0; i < 1_500_000; i++)
      sums.merge(keys[(int)(i * 7919 % keys.length)], i, Long::sum);
  }
}
