import java.time.Instant;
import java.util.Date;
import java.util.TimeZone;
import java.util.function.UnaryOperator;
import org.quartz.CronExpression;
import org.springframework.scheduling.support.CronSequenceGenerator;

/** NextTime quartz|spring EXPRESSION...: prints the nanoseconds for one next time of each, or "nan" if it is refused. */
public class NextTime {
  static final TimeZone ZONE = TimeZone.getTimeZone("America/New_York");
  static final long NEW_YEAR = Instant.parse("2027-01-01T00:00:00Z").toEpochMilli();
  static volatile long sink;

  static UnaryOperator<Date> parse(String library, String expression) throws java.text.ParseException {
    if (library.equals("spring")) return new CronSequenceGenerator(expression, ZONE)::next;
    CronExpression parsed = new CronExpression(expression);
    parsed.setTimeZone(ZONE);
    return parsed::getNextValidTimeAfter;
  }

  /** The best of many rounds, so that warming up does not count against the JVM. */
  static double fastest(UnaryOperator<Date> next) {
    long best = Long.MAX_VALUE;
    for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end; ) {
      long begin = System.nanoTime();
      long sum = 0;
      for (int call = 0; call < 256; call++) sum += next.apply(new Date(NEW_YEAR + call * 123_187_000L)).getTime();
      best = Math.min(best, System.nanoTime() - begin);
      sink = sum;
    }
    return best / 256.0;
  }

  public static void main(String[] words) {
    for (int index = 1; index < words.length; index++) {
      try {
        System.out.println(fastest(parse(words[0], words[index])));
      } catch (IllegalArgumentException | java.text.ParseException refused) {
        System.out.println("nan");
      }
    }
  }
}
