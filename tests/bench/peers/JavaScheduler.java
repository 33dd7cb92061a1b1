import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Properties;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.quartz.CronScheduleBuilder;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

/** JavaScheduler jdk|spring|quartz PROBE STARTS JOBS [JDBC-URL]. A line of JOBS is: label,period,phase,cron. */
public class JavaScheduler {
  static final int THREADS = 4;
  static String probe;
  static String starts;

  /** Each is a class of its own, so that a run loads only the library that it measures. */
  interface Library {
    void add(String label, long period, long phase, String cron) throws Exception;

    default void start() throws Exception {}
  }

  static class Jdk implements Library {
    final java.util.concurrent.ScheduledExecutorService pool = Executors.newScheduledThreadPool(THREADS);

    public void add(String label, long period, long phase, String cron) {
      Runnable task = () -> runProbe(label);
      long second = Instant.now().getEpochSecond() + 1;
      Instant due = Instant.ofEpochSecond(second + Math.floorMod(phase - second, period));
      long delay = Duration.between(Instant.now(), due).toNanos();
      pool.scheduleAtFixedRate(task, delay, TimeUnit.SECONDS.toNanos(period), TimeUnit.NANOSECONDS);
    }
  }

  static class Spring implements Library {
    final ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();

    Spring() {
      scheduler.setPoolSize(THREADS);
      scheduler.initialize();
    }

    public void add(String label, long period, long phase, String cron) {
      scheduler.schedule(() -> runProbe(label), new CronTrigger(cron));
    }
  }

  public static class Quartz implements Library {
    public static class Task implements org.quartz.Job {
      public void execute(JobExecutionContext context) {
        runProbe(context.getJobDetail().getKey().getName());
      }
    }

    final org.quartz.Scheduler scheduler;

    Quartz(String database) throws Exception {
      Properties settings = new Properties();
      java.util.function.BiConsumer<String, Object> set = (key, value) -> settings.put("org.quartz." + key, "" + value);
      // With a database, larger batches spread the cost of each commit.
      int threads = database == null ? THREADS : 4 * THREADS;
      set.accept("threadPool.threadCount", threads);
      set.accept("scheduler.batchTriggerAcquisitionMaxCount", threads);
      set.accept("scheduler.skipUpdateCheck", true);
      if (database != null) {
        set.accept("jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX");
        set.accept("jobStore.driverDelegateClass", "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate");
        set.accept("jobStore.acquireTriggersWithinLock", true);
        set.accept("jobStore.dataSource", "store");
        set.accept("dataSource.store.provider", "hikaricp");
        set.accept("dataSource.store.driver", "org.postgresql.Driver");
        set.accept("dataSource.store.URL", database);
        set.accept("dataSource.store.user", "postgres");
      }
      scheduler = new StdSchedulerFactory(settings).getScheduler();
    }

    public void add(String label, long period, long phase, String cron) throws Exception {
      scheduler.scheduleJob(
          JobBuilder.newJob(Task.class).withIdentity(label).build(),
          TriggerBuilder.newTrigger().withIdentity(label).withSchedule(CronScheduleBuilder.cronSchedule(cron)).build());
    }

    public void start() throws Exception {
      scheduler.start();
    }
  }

  static void runProbe(String label) {
    try {
      new ProcessBuilder(probe, starts, label).inheritIO().start().waitFor();
    } catch (IOException | InterruptedException failure) {
      throw new IllegalStateException(failure);
    }
  }

  public static void main(String[] words) throws Exception {
    probe = words[1];
    starts = words[2];
    Library library =
        switch (words[0]) {
          case "jdk" -> new Jdk();
          case "spring" -> new Spring();
          default -> new Quartz(words.length > 4 ? words[4] : null);
        };
    try (var jobs = Files.newBufferedReader(Path.of(words[3]))) {
      for (String line = jobs.readLine(); line != null; line = jobs.readLine()) {
        String[] job = line.split(",");
        library.add(job[0], Long.parseLong(job[1]), Long.parseLong(job[2]), job[3]);
      }
    }
    library.start();
    runProbe("ready");
  }
}
