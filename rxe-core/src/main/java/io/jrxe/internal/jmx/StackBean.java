package io.jrxe.internal.jmx;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.ReflectionException;
import org.jspecify.annotations.Nullable;

/** A part of a stack in JMX: counters as read-only attributes, and operations. Fill it before it is registered. */
public final class StackBean implements DynamicMBean {
    private final String description;
    private final Map<String, LongSupplier> counters = new LinkedHashMap<>();
    private final Map<String, BeanOperation> operations = new LinkedHashMap<>();

    public StackBean(String description) {
        this.description = description;
    }

    public void counter(String name, LongSupplier value) {
        counters.put(name, value);
    }

    /** A list is an operation, so that a monitor that reads every attribute does not make it. */
    public StackBean listing(String name, String help, Supplier<List<?>> things) {
        return add(
                name,
                help,
                String[].class,
                MBeanOperationInfo.INFO,
                List.of(),
                arguments -> things.get().stream().map(Object::toString).toArray(String[]::new));
    }

    /** Its parameters are strings, and so is its answer. */
    public StackBean action(String name, String help, List<String> parameters, Function<Object[], String> action) {
        return add(name, help, String.class, MBeanOperationInfo.ACTION, parameters, action);
    }

    @Override
    public Object getAttribute(String name) throws AttributeNotFoundException {
        LongSupplier counter = counters.get(name);
        if (counter == null) {
            throw new AttributeNotFoundException(name);
        }
        return counter.getAsLong();
    }

    @Override
    public AttributeList getAttributes(String[] names) {
        return new AttributeList(counters.entrySet().stream()
                .filter(counter -> List.of(names).contains(counter.getKey()))
                .map(counter ->
                        new Attribute(counter.getKey(), counter.getValue().getAsLong()))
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
    public Object invoke(String name, Object @Nullable [] arguments, String @Nullable [] signature)
            throws ReflectionException {
        BeanOperation operation = operations.get(name);
        Object[] given = arguments == null ? new Object[0] : arguments;
        if (operation == null || given.length != operation.info.getSignature().length) {
            throw new ReflectionException(new NoSuchMethodException(name + " with " + given.length + " arguments"));
        }
        return operation.body.apply(given);
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        return new MBeanInfo(
                getClass().getName(),
                description,
                counters.keySet().stream()
                        .map(name -> new MBeanAttributeInfo(name, "long", name, true, false, false))
                        .toArray(MBeanAttributeInfo[]::new),
                null,
                operations.values().stream().map(BeanOperation::info).toArray(MBeanOperationInfo[]::new),
                null);
    }

    private StackBean add(
            String name,
            String help,
            Class<?> result,
            int impact,
            List<String> parameters,
            Function<Object[], ?> body) {
        MBeanParameterInfo[] signature = parameters.stream()
                .map(parameter -> new MBeanParameterInfo(parameter, String.class.getName(), parameter))
                .toArray(MBeanParameterInfo[]::new);
        operations.put(
                name, new BeanOperation(new MBeanOperationInfo(name, help, signature, result.getName(), impact), body));
        return this;
    }

    private record BeanOperation(MBeanOperationInfo info, Function<Object[], ?> body) {}
}
