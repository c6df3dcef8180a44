package io.jrxe.internal.jmx;

import io.jrxe.internal.transport.io.Counters;
import io.jrxe.verbs.Counter;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ObjectName;
import javax.management.ReflectionException;

/** A device's counters in JMX, as {@code io.jrxe:type=Device,address="..."}. */
public final class CounterBean implements DynamicMBean {
    private static final System.Logger LOG = System.getLogger("io.jrxe");

    private final Counters counters;

    private CounterBean(Counters counters) {
        this.counters = counters;
    }

    /** Returns what takes the bean away again. A device works without its bean, so failures are only logged. */
    public static Runnable register(String address, Counters counters) {
        try {
            ObjectName name = new ObjectName("io.jrxe:type=Device,address=" + ObjectName.quote(address));
            ManagementFactory.getPlatformMBeanServer().registerMBean(new CounterBean(counters), name);
            return () -> unregister(name);
        } catch (JMException e) {
            LOG.log(Level.WARNING, "The counters of " + address + " are not in JMX: " + e);
            return () -> {};
        }
    }

    @Override
    public Object getAttribute(String name) throws AttributeNotFoundException {
        return getAttributes(new String[] {name}).asList().stream()
                .findFirst()
                .orElseThrow(() -> new AttributeNotFoundException(name))
                .getValue();
    }

    @Override
    public AttributeList getAttributes(String[] names) {
        return new AttributeList(Stream.of(Counter.values())
                .filter(counter -> List.of(names).contains(counter.label()))
                .map(counter -> new Attribute(counter.label(), counters.get(counter)))
                .toList());
    }

    @Override
    public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
        throw new AttributeNotFoundException(attribute.getName() + " is read-only");
    }

    @Override
    public AttributeList setAttributes(AttributeList attributes) {
        return new AttributeList();
    }

    @Override
    public Object invoke(String action, Object[] arguments, String[] signature) throws ReflectionException {
        throw new ReflectionException(new NoSuchMethodException(action));
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        MBeanAttributeInfo[] attributes = Stream.of(Counter.values())
                .map(counter -> new MBeanAttributeInfo(counter.label(), "long", counter.label(), true, false, false))
                .toArray(MBeanAttributeInfo[]::new);
        return new MBeanInfo(getClass().getName(), "The counters of a jrxe device", attributes, null, null, null);
    }

    private static void unregister(ObjectName name) {
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        } catch (JMException e) {
            LOG.log(Level.DEBUG, "Someone else has removed " + name, e);
        }
    }
}
