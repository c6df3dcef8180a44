package io.jrxe.uverbs.abi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jrxe.cma.CmEvent;
import io.jrxe.uverbs.file.CallKind;
import io.jrxe.uverbs.ring.Doorbells;
import io.jrxe.verbs.CompletionStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The C compiler holds what we state of the ABI against the kernel's headers, libibverbs's, and the preloaded library's. */
class LayoutTest {
    private static final Path SHIM = Path.of("src/main/c").toAbsolutePath();

    private final List<String> lines = new ArrayList<>(List.of("#include <stddef.h>"));

    @TempDir
    Path folder;

    @Test
    void structuresAndCommandsAreTheKernels() throws Exception {
        include("netinet/in.h", "rdma/rdma_user_cm.h", "rdma/rdma_user_rxe.h", "calls.h");
        boolean hasFlush =
                Files.readString(Path.of("/usr/include/rdma/rdma_user_rxe.h")).contains("flush"); // from Linux 6.2
        for (Layout layout : Layout.all()) {
            String type = "struct " + layout.name;
            equal("sizeof(%s)".formatted(type), layout.size);
            layout.fields().forEach((name, field) -> {
                if (hasFlush || !name.contains(".flush.")) {
                    equal("offsetof(%s, %s)".formatted(type, name), field.offset());
                    equal("sizeof(((%s *)0)->%s)".formatted(type, name), field.size());
                }
            });
        }
        for (VerbsCommand command : VerbsCommand.values()) {
            String name = command.name();
            equal(
                    name.startsWith("EX_")
                            ? "(int)(IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_" + name.substring(3) + ")"
                            : "IB_USER_VERBS_CMD_" + name,
                    command.number);
        }
        EnumSet.allOf(CmCommand.class).forEach(command -> equal("RDMA_USER_CM_CMD_" + command, command.number));
        List<CallKind> kinds = List.of(CallKind.values());
        kinds.forEach(kind -> equal("JRXE_" + kind, kinds.indexOf(kind)));
        constants(Doorbells.class, "JRXE_");
        assertThat(lines).hasSizeGreaterThan(800);
        compile();
    }

    @Test
    void numbersAndThePlacesOfPollsAreLibibverbss() throws Exception {
        include("infiniband/verbs.h", "rdma/rdma_cma.h", "errno.h", "polling.h");
        constants(QpMask.class, "IBV_QP_");
        QpMask.STATES.forEach(state -> equal("IBV_QPS_" + state, QpMask.STATES.indexOf(state)));
        EnumSet.allOf(Errno.class).forEach(errno -> equal(errno.name(), errno.number));
        EnumSet.allOf(CompletionStatus.class).forEach(status -> equal(status.verbsName(), status.code()));
        List<CmEvent.Type> events = List.of(CmEvent.Type.values());
        events.forEach(type -> equal(type.cName(), events.indexOf(type)));
        equal("offsetof(struct context, poll_cq)", "offsetof(struct ibv_context, ops.poll_cq)");
        equal("offsetof(struct context, cmd_fd)", "offsetof(struct ibv_context, cmd_fd)");
        equal("offsetof(struct cq, context)", "offsetof(struct ibv_cq, context)");
        equal("offsetof(struct extended_cq, context)", "offsetof(struct ibv_cq_ex, context)");
        equal("offsetof(struct extended_cq, start_poll)", "offsetof(struct ibv_cq_ex, start_poll)");
        equal(
                "offsetof(struct extended_context, context)",
                "offsetof(struct verbs_context, context) - offsetof(struct verbs_context, create_cq_ex)");
        compile();
    }

    private void include(String... headers) throws Exception {
        Stream.of(headers).forEach(header -> lines.add("#include <" + header + ">"));
        assumeTrue(
                Files.exists(Path.of("/usr/bin/cc")) && compiler().waitFor() == 0,
                "it needs a C compiler and " + List.of(headers));
    }

    private void constants(Class<?> holder, String prefix) throws IllegalAccessException {
        for (var field : holder.getFields()) {
            if (field.getType() == int.class) {
                equal(prefix + field.getName(), field.getInt(null));
            }
        }
    }

    private void equal(String expression, Object value) {
        lines.add("_Static_assert(%1$s == %2$s, \"%1$s is not %2$s\");".formatted(expression, value));
    }

    private void compile() throws Exception {
        int status = compiler().waitFor();
        assertThat(Files.readAllLines(folder.resolve("errors")))
                .filteredOn(line -> line.contains("error"))
                .isEmpty();
        assertThat(status).isZero();
    }

    private Process compiler() throws IOException {
        return new ProcessBuilder(
                        "cc",
                        "-fsyntax-only",
                        "-I" + SHIM,
                        Files.write(folder.resolve("abi.c"), lines).toString())
                .redirectError(folder.resolve("errors").toFile())
                .start();
    }
}
