package io.jrxe.internal;

import java.lang.reflect.Field;

/**
 * The one way from an exported object to what is behind it, for jrxe's other packages and modules. It is by reflection,
 * so that the API needs no method that users could call, and no mutable static. The object's package must be open to
 * this module.
 */
public final class Internals {
    private static final ClassValue<Field[]> FIELDS = new ClassValue<>() {
        @Override
        protected Field[] computeValue(Class<?> handle) {
            Field[] fields = handle.getDeclaredFields();
            Field.setAccessible(fields, true);
            return fields;
        }
    };

    private Internals() {}

    /** The value of the handle's field of this type. */
    public static <T> T of(Object handle, Class<T> type) {
        try {
            for (Field field : FIELDS.get(handle.getClass())) {
                if (field.getType() == type) {
                    return type.cast(field.get(handle));
                }
            }
            throw new NoSuchFieldException(type.getName());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(handle.getClass() + " has no " + type.getSimpleName(), e);
        }
    }
}
