package io.jrxe.tools.perftest;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import org.jspecify.annotations.Nullable;

/** How busy all of the host's processors are. The kernel's time counts, since it does much of a NIC's work here. */
final class CpuLoad {
    private final @Nullable OperatingSystemMXBean host;

    CpuLoad(boolean wanted) {
        host = wanted ? ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class) : null;
    }

    /** In percent, since the last call; 0 if it is not wanted, or the time was too short to tell. */
    double sinceLastCall() {
        return host == null ? 0 : Math.max(0, 100 * host.getCpuLoad());
    }
}
