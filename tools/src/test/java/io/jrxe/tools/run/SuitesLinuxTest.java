package io.jrxe.tools.run;

import static io.jrxe.tools.run.Runs.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Program;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.linux.AgainstLinux;
import io.jrxe.tools.linux.LinuxPeer;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole test programs under {@code jrxe run}, with the lock validator on, and the same on Linux where it is the judge. */
@AgainstLinux
class SuitesLinuxTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @Test
    void rdmaCoresPythonTestsPassWhereTheyDoOnLinux(LinuxPeer linux) throws IOException {
        Program.spawn(List.of("bash", "-c", "cp -r /usr/share/doc/rdma-core/tests . && gunzip -f tests/*.gz"))
                .succeeds();
        String suite = "/usr/bin/python3 -B " + Runs.resource("pyverbs_suite.py", linux.sharedFolder())
                + " --dev rxe0 --gid 1";
        String ours = jrxe.spawn(run("--device", Addresses.text(linux.local()), "bash", "-c", suite))
                .succeeds();
        Set<String> onLinux = cases("passed", linux.run(suite));
        System.out.printf(
                "rdma-core's tests: %d pass here, and %d on Linux%n",
                cases("passed", ours).size(), onLinux.size());

        assertThat(onLinux).hasSizeGreaterThan(80);
        assertThat(cases("passed", ours))
                .as(ours)
                .hasSizeGreaterThanOrEqualTo(96)
                .containsAll(onLinux);
        assertThat(cases("failed", ours))
                .as(ours)
                .containsOnly("test_shared_pd.SharedPDTestCase.test_imported_rc_ex_rdma_write");
    }

    @Test
    void linuxAgreesWithTheCases(LinuxPeer linux) throws IOException {
        assertThat(linux.run(Runs.compile("cases", linux.sharedFolder()) + " linux")
                        .lines())
                .hasSizeGreaterThan(20);
    }

    /** Behind AddressSanitizer's runtime the library's own {@code free} is not called, so it also runs without. */
    @ParameterizedTest
    @ValueSource(strings = {"address,undefined", "undefined"})
    void theCasesPassWithTheLibraryUnderSanitizers(String sanitizers, LinuxPeer linux) throws IOException {
        boolean address = sanitizers.contains("address");
        String cases = address
                ? Runs.compile("cases", linux.sharedFolder(), "-fsanitize=address")
                : Runs.compile("cases", linux.sharedFolder());
        String script = "library=${LD_PRELOAD%/*}/checked.so; cp shim-" + sanitizers + ".so $library; LD_PRELOAD=\""
                + (address ? "$(cc -print-file-name=libasan.so) " : "") + "$library\" exec " + cases;
        assertThat(jrxe.spawn(run("bash", "-c", script)).succeeds().lines())
                .allMatch(line -> line.startsWith("passed"));
    }

    @Test
    void aProgramUnderAddressSanitizerRunsAsItIs(LinuxPeer linux) throws IOException {
        assertThat(jrxe.spawn(run(
                                "env",
                                "ASAN_OPTIONS=detect_leaks=0",
                                Runs.compile("cases", linux.sharedFolder(), "-fsanitize=address")))
                        .succeeds()
                        .lines())
                .allMatch(line -> line.startsWith("passed"));
    }

    /** A report of the validator, like any failure inside the device, would be one more line. */
    @Test
    void racingIdsBreakNoRuleOfLocking(LinuxPeer linux) throws IOException {
        assertThat(jrxe.spawn(run(Runs.compile("id-race", linux.sharedFolder()), "15000", seed()))
                        .succeeds())
                .matches("resolved \\d{3,}, migrated \\d{3,}, listened \\d{2,}, destroyed \\d{3,}, requests \\d{2,}\n");
    }

    @Test
    void aBadProgramHarmsNeitherTheDeviceNorItsNeighbour(LinuxPeer linux) throws IOException {
        String output = jrxe.spawn(run(Runs.compile("bad-program", linux.sharedFolder()), "10", seed()))
                .succeeds();
        assertThat(output.lines().filter(line -> !line.matches("jrxe: device [\\d.]+: (dropped|.* refused).*")))
                .singleElement()
                .asString()
                .matches("\\d+ programs.* \\d{4,} accepted; \\d{4,} scribbles");
    }

    private static String seed() {
        int seed = new Random().nextInt(1 << 30);
        System.out.println("seed " + seed);
        return Integer.toString(seed);
    }

    private static Set<String> cases(String outcome, String output) {
        return Pattern.compile("case " + outcome + " (\\S+)")
                .matcher(output)
                .results()
                .map(found -> found.group(1))
                .collect(Collectors.toSet());
    }
}
