package io.jrxe.internal.jmx;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.verbs.RdmaException;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a bean in JMX, under the first of its names that is free. A stack works without its beans, so failures are only
 * logged. Thread safe.
 */
public final class BeanRegistration {
    private static final long DELAY_NS = TimeUnit.SECONDS.toNanos(1);

    private final IntFunction<String> names;
    private final Supplier<Object> bean;

    // Guarded by this.
    private Scheduler.@Nullable Timer delay;
    private @Nullable ObjectName registered;
    private boolean closed;

    /** @param names gives the key properties for the numbers from 1 on */
    public BeanRegistration(IntFunction<String> names, Supplier<Object> bean) {
        this.names = names;
        this.bean = bean;
    }

    /** Starting JMX costs as much as starting Netty. So unless it runs already, the first messages go ahead of it. */
    public synchronized void registerSoon(Scheduler scheduler, Executor executor) {
        if (MBeanServerFactory.findMBeanServer(null).isEmpty()) {
            delay = scheduler.schedule(DELAY_NS, () -> executor.execute(this::registerIfAble));
        } else {
            register();
        }
    }

    /** Once this returns, the bean is gone or will never come. */
    public synchronized void close() {
        closed = true;
        if (delay != null) {
            delay.cancel();
        }
        if (registered != null) {
            unregister(registered);
            registered = null;
        }
    }

    public void register() {
        try {

            registerWith(ManagementFactory.getPlatformMBeanServer()); // slow at first, so a close does not wait for it
        } catch (JMException e) {
            warn(e);
        }
    }

    private void registerIfAble() {
        try {
            Descriptors.requireHeadroom();
            register();
        } catch (RdmaException e) {
            warn(e);
        }
    }

    private void warn(Exception cause) {
        LOG.log(Level.WARNING, names.apply(1) + " is not in JMX: " + cause);
    }

    private synchronized void registerWith(MBeanServer server) throws JMException {

        for (int instance = 1; !closed && registered == null; instance++) {
            ObjectName name = new ObjectName("io.jrxe:" + names.apply(instance));
            try {
                server.registerMBean(bean.get(), name);
                registered = name;
            } catch (InstanceAlreadyExistsException taken) {
                // The next number may be free.
            }
        }
    }

    private static void unregister(ObjectName name) {
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        } catch (JMException e) {
            LOG.log(Level.DEBUG, "Someone else has removed " + name, e);
        }
    }
}
