package io.jrxe.tools.differential;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.jrxe.tools.linux.AgainstLinux;
import io.jrxe.tools.linux.LinuxPeer;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Runs every scenario between two Linux programs, then with jrxe in each role, and compares what happened. */
@AgainstLinux
class DifferentialLinuxTest {
    @TestFactory
    Stream<DynamicTest> ipv4(LinuxPeer linux) throws IOException {
        return compare(new LinuxAgent(linux, false), new LinuxAgent(linux, false), new JrxeAgent(linux.local()));
    }

    @TestFactory
    Stream<DynamicTest> ipv6(LinuxPeer linux) throws IOException {
        return compare(new LinuxAgent(linux, true), new LinuxAgent(linux, true), new JrxeAgent(linux.local6()));
    }

    private static Stream<DynamicTest> compare(Agent linux, Agent otherLinux, Agent jrxe) {
        return Scenario.all()
                .map(scenario -> dynamicTest(scenario.name(), () -> {
                    String reference = scenario.run(linux, otherLinux);
                    assertThat(reference).as("Linux against itself").contains(scenario.outcome());
                    String asRequester = scenario.run(jrxe, linux);
                    String asResponder = scenario.run(linux, jrxe);
                    assertThat(asRequester).as("jrxe as requester").isEqualTo(scenario.withoutQuirks(reference, true));
                    assertThat(asResponder).as("jrxe as responder").isEqualTo(scenario.withoutQuirks(reference, false));
                }))
                .onClose(linux::close)
                .onClose(otherLinux::close)
                .onClose(jrxe::close);
    }
}
