package io.jrxe.tools.common;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Tells a warm-up, which asks from time to time, whether this JVM's compilers are still at work. */
public final class JitWatch {
    // A compiler is quiet if it has worked for less than this in this long. It reports only when it has finished a
    // method, which can take half a second on a processor that it shares with a polling thread.
    private static final long QUIET_WORK_MS = 20;
    private static final long QUIET_NS = TimeUnit.SECONDS.toNanos(1);

    private final @Nullable CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    private long compiledMs = -QUIET_WORK_MS;
    private long compiledNs;

    public boolean isCompiling() {
        long totalMs = compiler != null && compiler.isCompilationTimeMonitoringSupported()
                ? compiler.getTotalCompilationTime()
                : 0;
        if (totalMs - compiledMs >= QUIET_WORK_MS) {
            compiledMs = totalMs;
            compiledNs = System.nanoTime();
        }
        return System.nanoTime() - compiledNs < QUIET_NS;
    }
}
