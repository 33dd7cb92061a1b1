import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.Properties;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.quartz.CronScheduleBuilder;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

/** JavaScheduler jdk|spring|quartz PROBE STARTS JOBS [JDBC-URL]. A line of JOBS is: label,period,phase,offset,cron. */
public class JavaScheduler {
  static final int THREADS = 4;
  static String probe;
  static String starts;

  record Job(String label, long period, long phase, long offset, String cron) {
    /** The first due time in a later second than this one. */
    Instant next() {
      long second = Instant.now().getEpochSecond() + 1;
      return Instant.ofEpochSecond(second + Math.floorMod(phase - second, period)).plusMillis(offset);
    }

    void run() {
      runProbe(label);
    }
  }

  /** Each is a class of its own, so that a run loads only the library that it measures. */
  interface Library {
    void add(Job job) throws Exception;

    default void start() throws Exception {}
  }

  static class Jdk implements Library {
    final java.util.concurrent.ScheduledExecutorService pool = Executors.newScheduledThreadPool(THREADS);

    public void add(Job job) {
      Runnable task = job::run;
      long delay = Duration.between(Instant.now(), job.next()).toNanos();
      pool.scheduleAtFixedRate(task, delay, TimeUnit.SECONDS.toNanos(job.period), TimeUnit.NANOSECONDS);
    }
  }

  static class Spring implements Library {
    final ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();

    Spring() {
      scheduler.setPoolSize(THREADS);
      scheduler.initialize();
    }

    public void add(Job job) {
      scheduler.schedule(job::run, job.offset == 0 ? new CronTrigger(job.cron) : context -> Date.from(job.next()));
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

    public void add(Job job) throws Exception {
      var trigger = TriggerBuilder.newTrigger().withIdentity(job.label);
      if (job.offset == 0) {
        trigger.withSchedule(CronScheduleBuilder.cronSchedule(job.cron));
      } else {
        trigger.startAt(Date.from(job.next())).withSchedule(SimpleScheduleBuilder.repeatSecondlyForever((int) job.period));
      }
      scheduler.scheduleJob(JobBuilder.newJob(Task.class).withIdentity(job.label).build(), trigger.build());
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
        library.add(new Job(job[0], Long.parseLong(job[1]), Long.parseLong(job[2]), Long.parseLong(job[3]), job[4]));
      }
    }
    library.start();
    runProbe("ready");
  }
}
