package io.jrxe.internal.jmx;

import io.jrxe.internal.transport.io.Counters;
import io.jrxe.verbs.Counter;
import java.util.List;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ReflectionException;

/** A device's counters, as read-only attributes. */
final class CounterBean implements DynamicMBean {
    private final Counters counters;

    CounterBean(Counters counters) {
        this.counters = counters;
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
}
