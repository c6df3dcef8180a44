package io.jrxe.internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a method a compilation unit of its own. C2 would otherwise inline the whole packet path into each of its
 * entries, again and again, and a JVM would take several times as long to reach full speed.
 *
 * <p>HotSpot heeds such a mark only in the JDK, and a library cannot pass flags. So the build's {@code dont-inline} step
 * pads the method with unreachable code, past the size that C2 inlines.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.CLASS)
public @interface DontInline {}
