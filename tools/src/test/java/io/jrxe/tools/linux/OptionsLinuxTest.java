package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Program;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No option in a Linux program's help is unknown to its namesake. */
@AgainstLinux
class OptionsLinuxTest {
    /** Options at the start of a line, after a comma, or in brackets; not those that a description mentions. */
    private static final Pattern OPTION = Pattern.compile("(?:^\\s*|\\[)(--[A-Za-z][\\w-]+|-[A-Za-z](?![\\w-]))");

    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rping",
                "ucmatose",
                "udaddy",
                "mckey",
                "rdma_server",
                "rdma_client",
                "rstream",
                "ibv_devinfo",
                "ibv_rc_pingpong",
                "ibv_uc_pingpong",
                "ibv_ud_pingpong",
                "ibv_srq_pingpong"
            })
    void ofRdmaCore(String program, LinuxPeer linux) {
        assertAllKnown(program, linux.run(program + " -? 2>&1; true"), 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"send", "write", "read", "atomic"})
    void ofBothReleasesOfPerftest(String verb, LinuxPeer linux) {
        for (String program : List.of("ib_" + verb + "_bw", "ib_" + verb + "_lat")) {
            assertAllKnown(
                    program,
                    linux.run("%s -h; %s -h; true"
                            .formatted(program, linux.newerPerftest().resolve(program))),
                    50);
        }
    }

    /** The last option is out of range, so nothing is run. The 5 is a value, or else one word too many. */
    private void assertAllKnown(String program, String help, int atLeast) {
        List<String> options = Stream.of(help.split("\n", -1))
                .flatMap(line -> Stream.of(line, line.replaceFirst("^\\s*-\\w, *", "")))
                .flatMap(line -> OPTION.matcher(line).results())
                .map(found -> found.group(1))
                .distinct()
                .toList();
        assertThat(options).as("the options in %s", help).hasSizeGreaterThanOrEqualTo(atLeast);
        assertThat(options.stream().map(option -> {
                    Program run = jrxe.start(program + " " + option + " 5 --udp-port 70000");
                    run.awaitStatus();
                    return run.output();
                }))
                .noneMatch(answer -> answer.contains("there is no option") || answer.contains("is not unique"));
    }
}
