package io.jrxe.tools.run;

import io.jrxe.tools.common.Failure;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.IntConsumer;

/** Catches signals. The JDK keeps {@code sun.misc.Signal} for that, but javac cannot be told not to warn of its name. */
final class Signals {
    private Signals() {}

    /** Returns what undoes it. A signal that is ignored, as under nohup, stays so. */
    static Runnable handle(String name, IntConsumer handler) {
        try {
            Class<?> signalType = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Method handle = signalType.getMethod("handle", signalType, handlerType);
            Object signal = signalType.getConstructor(String.class).newInstance(name);
            int number = (int) signalType.getMethod("getNumber").invoke(signal);
            Object ours = Proxy.newProxyInstance(null, new Class<?>[] {handlerType}, (proxy, method, arguments) -> {
                handler.accept(number);
                return null;
            });
            Object old = handle.invoke(null, signal, ours);
            Runnable undo = () -> invoke(handle, signal, old);
            if (handlerType.getField("SIG_IGN").get(null).equals(old)) {
                undo.run();
            }
            return undo;
        } catch (ReflectiveOperationException e) {
            throw new Failure("cannot catch SIG" + name, e);
        }
    }

    private static void invoke(Method handle, Object signal, Object handler) {
        try {
            handle.invoke(null, signal, handler);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("it has worked before", e);
        }
    }
}
