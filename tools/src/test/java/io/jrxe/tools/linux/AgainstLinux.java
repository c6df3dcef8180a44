package io.jrxe.tools.linux;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;

/** Marks a test class that {@code testing/rxe-peer/run-tests} runs. Its methods may take a {@link LinuxPeer}. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@Tag("linux")
@EnabledIfEnvironmentVariable(named = "RXE_PEER", matches = ".+", disabledReason = "run by testing/rxe-peer/run-tests")
@ExtendWith(LinuxPeer.Resolver.class)
public @interface AgainstLinux {}
