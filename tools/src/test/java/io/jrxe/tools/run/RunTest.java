package io.jrxe.tools.run;

import static io.jrxe.tools.run.Runs.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What needs neither Linux's rxe nor a namespace. All traffic stays on loopback. */
class RunTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @TempDir
    Path folder;

    @BeforeAll
    static void needsVerbs() {
        Runs.assumeVerbs();
    }

    @Test
    void theCasesOfVerbsAndIdsPassOnAPrivatePort() throws IOException {
        assertThat(jrxe.spawn(run("--udp-port", "0", Runs.compile("cases", folder)))
                        .succeeds()
                        .lines())
                .hasSizeGreaterThan(25)
                .allMatch(line -> line.startsWith("passed"));
    }

    @Test
    void wordsInputOutputAndStatusPassThroughInAnyLocale() throws IOException {
        // This JVM may not have the letter either, so a shell makes it.
        String script = "cat; printf '[%s]' \"$@\"; echo trouble >&2; grep SigBlk /proc/self/status; exit 7";
        List<String> words =
                new ArrayList<>(List.of("bash", "-c", "exec \"$@\" $'\\303\\251\\\\n\\n' >out 2>err", "-"));
        words.addAll(run("--stats", "bash", "-c", script, "-", "--stats", "", "--", "@x $HOME 'q'")
                .command());
        ProcessBuilder builder = new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectInput(
                        Files.writeString(folder.resolve("in"), "typed\n").toFile());
        builder.environment().put("LC_ALL", "C");
        assertThat(jrxe.spawn(builder).awaitStatus()).isEqualTo(7);
        assertThat(folder.resolve("out"))
                .content(UTF_8)
                .isEqualTo("typed\n[--stats][][--][@x $HOME 'q'][é\\n\n]SigBlk:\t0000000000000000\n");
        assertThat(folder.resolve("err")).content().startsWith("trouble\ncounters of");
    }

    @Test
    void signalsReachTheCommandAndThePrivateFolderGoes() throws IOException {
        ProcessBuilder builder = run(
                "bash",
                "-c",
                "trap 'echo got USR1' USR1; trap 'echo got USR2' USR2; echo ready; while :; do sleep 0.02; done");
        builder.environment().put("TMPDIR", folder.toString());
        builder.environment().put("_JAVA_SR_SIGNUM", "60");
        Program program = jrxe.spawn(builder);
        program.awaitOutput("ready");
        try (Stream<Path> folders = Files.list(folder)) {
            assertThat(PosixFilePermissions.toString(
                            Files.getPosixFilePermissions(folders.findFirst().orElseThrow())))
                    .isEqualTo("rwx------");
        }
        program.signal("USR1");
        program.awaitOutput("got USR1");
        program.signal("USR2");
        program.awaitOutput("got USR2");
        program.signal("TERM");
        assertThat(program.awaitStatus()).isEqualTo(128 + 15);
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aSignalToTheWholeGroupArrivesOnce() {
        String script =
                "trap 'echo got HUP' HUP; trap 'exit 0' TERM; echo ready; while :; do sleep 0.02; done 2>/dev/null";
        List<String> words = new ArrayList<>(List.of("setsid"));
        words.addAll(run("bash", "-c", script).command());
        Program program = jrxe.spawn(new ProcessBuilder(words));
        program.awaitOutput("ready");

        long first = ProcessHandle.of(program.pid())
                .orElseThrow()
                .children()
                .filter(child -> child.info().command().orElseThrow().endsWith("cat"))
                .findAny()
                .orElseThrow()
                .pid();
        jrxe.spawn(new ProcessBuilder("bash", "-c", "kill -HUP -- -$0", Long.toString(program.pid())))
                .succeeds();
        program.awaitOutput("got HUP");
        // The JVM has dealt with it once it has a new witness.
        while (ProcessHandle.of(program.pid())
                        .orElseThrow()
                        .children()
                        .filter(child -> child.pid() != first)
                        .count()
                < 2) {
            Thread.onSpinWait();
        }
        program.signal("TERM");
        assertThat(program.succeeds()).isEqualTo("ready\ngot HUP\n");
    }

    @Test
    void anInnerRunHidesTheOuterDevice() {
        List<String> words = run(
                        "bash", "-c", "echo $LD_PRELOAD; cat {/sys,$SYSFS_PATH}/class/infiniband/rxe0/ports/1/gids/0")
                .command();
        List<String> lines =
                jrxe.spawn(run(words.toArray(String[]::new))).succeeds().lines().toList();
        assertThat(lines.get(0)).containsOnlyOnce("libjrxe-run.so");
        assertThat(lines.get(1)).isEqualTo(lines.get(2));
    }

    @Test
    void theCommandEndsWithAKilledJvm() {
        ProcessBuilder builder = run("bash", "-c", "echo pid $$; exec sleep 200");
        builder.environment().put("TMPDIR", folder.toString());
        Program program = jrxe.spawn(builder);
        String command = program.awaitOutput("pid (\\d+)\n").group(1);
        program.close();
        jrxe.spawn(new ProcessBuilder(
                        "bash", "-c", "while grep -qs ') [^Z]' /proc/$0/stat; do sleep 0.01; done", command))
                .succeeds();
    }

    @Test
    void aSpinOnAnEmptyQueueEndsWithTheRun() throws IOException {
        List<String> words = new ArrayList<>(List.of("bash", "-c", "\"$@\" | cat", "-"));
        words.addAll(run("--udp-port", "0", Runs.compile("orphan", folder)).command());
        assertThat(jrxe.spawn(new ProcessBuilder(words)).succeeds()).isEqualTo("EIO EIO\n");
    }

    @Test
    void whatCannotStartSaysWhy() throws IOException {
        Program missing = jrxe.spawn(run("no-such-program"));
        Program notExecutable =
                jrxe.spawn(run(Files.createFile(folder.resolve("text")).toString()));
        ProcessBuilder spaced = run("true");
        spaced.environment()
                .put("TMPDIR", Files.createDirectory(folder.resolve("a b")).toString());
        assertThat(jrxe.spawn(spaced).fails()).contains("set TMPDIR").hasLineCount(1);
        assertThat(folder.resolve("a b")).isEmptyDirectory();
        assertThat(missing.awaitStatus()).isEqualTo(127);
        assertThat(missing.output()).isEqualTo("run: no-such-program: command not found\n");
        assertThat(notExecutable.awaitStatus()).isEqualTo(126);
    }
}
