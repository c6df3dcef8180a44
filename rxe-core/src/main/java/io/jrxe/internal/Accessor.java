package io.jrxe.internal;

import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The way from an exported object to something behind it. The object's class defines it as it is initialized, which is
 * before anyone has an object to ask about. So the API needs no method that users could call.
 */
public final class Accessor<H, T> {
    private @Nullable Function<H, T> getter;

    public void define(Function<H, T> newGetter) {
        getter = newGetter;
    }

    public T of(H handle) {
        Objects.requireNonNull(handle);
        return Objects.requireNonNull(getter).apply(handle);
    }
}
