package io.jrxe.examples;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketException;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Skips a test of the defaults on a host where something else, such as the kernel's rxe, has UDP port 4791. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(NeedsRocePort.Condition.class)
@interface NeedsRocePort {
    final class Condition implements ExecutionCondition {
        /** Asked once, or an earlier test's stack that is still closing would count as another program. */
        private static final ConditionEvaluationResult AT_START = probe();

        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return AT_START;
        }

        private static ConditionEvaluationResult probe() {
            try {
                new DatagramSocket(4791, InetAddress.getLoopbackAddress()).close();
                return ConditionEvaluationResult.enabled("UDP port 4791 is free");
            } catch (SocketException e) {
                return ConditionEvaluationResult.disabled("UDP port 4791 is taken");
            }
        }
    }
}
