// Loops around library methods that the compilers replace with their own machine code, much of
// which moves the stack pointer. Each runs for the given milliseconds of CPU time.
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.IntToLongFunction;
import java.util.zip.CRC32;

public class Intrinsics {
  static final String[] WORDS = new String[4096];
  static final String TEXT = "the quick brown fox jumps over the lazy dog ".repeat(20);
  static final String WIDE = TEXT + "\u65e5\u672c";
  static final byte[] BYTES = TEXT.getBytes(StandardCharsets.UTF_8), SAME = BYTES.clone();
  static final BigInteger BIG = BigInteger.valueOf(3).pow(900);
  static final Map<String, Long> TREE = new TreeMap<>();
  static final CRC32 CRC = new CRC32();
  static long sink;

  static String word(int i) { return WORDS[i * 31 & 4095]; }

  static long checksum() {
    CRC.update(BYTES);
    return CRC.getValue();
  }

  static long now() { return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(); }

  static void repeat(long milliseconds, IntToLongFunction step) {
    for (long end = now() + milliseconds * 1000000; now() < end;)
      for (int i = 0; i < 1000; i++)
        sink += step.applyAsLong(i);
  }

  public static void main(String[] args) {
    for (int i = 0; i < WORDS.length; i++)
      WORDS[i] = "item" + i;
    for (IntToLongFunction step : List.<IntToLongFunction>of(
             i
             -> TREE.merge(word(i), 1L, Long::sum),
             i
             -> TEXT.compareTo(WIDE) + WIDE.compareTo(TEXT) + word(i).compareTo(word(i + 1)),
             i
             -> TEXT.indexOf(word(i)) + word(i).indexOf("m1") + WIDE.indexOf(word(i)) +
                    TEXT.indexOf('!'),
             i
             -> new String(BYTES, StandardCharsets.UTF_8).hashCode() +
                    new String(TEXT.toCharArray()).length(),
             i
             -> Arrays.mismatch(BYTES, SAME) + (Arrays.equals(BYTES, SAME) ? 1 : 0) +
                    Arrays.hashCode(BYTES),
             i
             -> (long)(Math.pow(i, 1.5) + Math.sin(i) + Math.log(i) + i * 1e30 % 7.5) +
                    (int)(i * 1e30f),
             i
             -> BIG.multiply(BIG.add(BigInteger.ONE)).bitLength() +
                    Base64.getEncoder().encode(BYTES).length,
             i -> checksum()))
      repeat(Long.parseLong(args[0]), step);
  }
}
