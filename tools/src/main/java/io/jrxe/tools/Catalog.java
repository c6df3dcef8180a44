package io.jrxe.tools;

import io.jrxe.tools.cm.Hello;
import io.jrxe.tools.cm.Mckey;
import io.jrxe.tools.cm.Rping;
import io.jrxe.tools.cm.Ucmatose;
import io.jrxe.tools.cm.Udaddy;
import io.jrxe.tools.common.Subcommand;
import io.jrxe.tools.demo.Demo;
import io.jrxe.tools.inspect.Rdma;
import io.jrxe.tools.perftest.Perftest;
import io.jrxe.tools.perftest.Verb;
import io.jrxe.tools.pingpong.PingPong;
import io.jrxe.tools.rstream.Rstream;
import io.jrxe.tools.run.Run;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** The commands. Only the one that runs is built, which keeps the start short. */
final class Catalog {
    private static final List<String> HELLO = List.of("rdma_server", "rdma_client -s localhost");

    static final List<Entry> ENTRIES = List.of(
            new Entry("demo", "Times SEND, WRITE and READ between two JVMs, beside TCP", List.of("demo"), Demo::new),
            new Entry(
                    "run",
                    "Runs any libibverbs program, on a device that needs no root, module or hardware",
                    List.of("run ibv_devinfo"),
                    Run::new),
            new Entry(
                    "ibv_devices", "Lists the addresses that can be a device", List.of("ibv_devices"), DeviceList::new),
            new Entry(
                    "rdma",
                    "Shows the queue pairs, ids, regions and counters of a running JVM",
                    List.of("rdma resource show qp", "rdma statistic show pid 1234"),
                    Rdma::new),
            new Entry(
                    "ibv_devinfo",
                    "Lists the usable addresses, and says what to do about a slow one",
                    List.of("ibv_devinfo -v -d lo"),
                    DevInfo::new),
            new Entry(
                    "rping",
                    "The server READs a text from the client and WRITEs it back",
                    List.of("rping -s", "rping -c -a localhost -C 3 -V -v"),
                    Rping::new),
            pair("ibv_rc_pingpong", "SENDs back and forth on a reliable connection", "-s 64K", PingPong::rc),
            pair("ibv_uc_pingpong", "SENDs back and forth on an unreliable connection", "-s 8K", PingPong::uc),
            pair("ibv_ud_pingpong", "Datagrams back and forth", "-s 512", PingPong::ud),
            pair("ibv_srq_pingpong", "SENDs on many connections that share a receive queue", "-q 8", PingPong::srq),
            pair("ib_send_bw", "Measures the bandwidth of SEND", "-s 1M", () -> Perftest.bandwidth(Verb.SEND)),
            pair("ib_send_lat", "Measures the latency of SEND", "-s 64", () -> Perftest.latency(Verb.SEND)),
            pair("ib_write_bw", "Measures the bandwidth of WRITE", "-s 1M", () -> Perftest.bandwidth(Verb.WRITE)),
            pair("ib_write_lat", "Measures the latency of WRITE", "-s 64", () -> Perftest.latency(Verb.WRITE)),
            pair("ib_read_bw", "Measures the bandwidth of READ", "-s 1M", () -> Perftest.bandwidth(Verb.READ)),
            pair("ib_read_lat", "Measures the latency of READ", "-s 64", () -> Perftest.latency(Verb.READ)),
            pair("ib_atomic_bw", "Measures the rate of atomics", "-D 2", () -> Perftest.bandwidth(Verb.ATOMIC)),
            pair("ib_atomic_lat", "Measures the latency of atomics", "-n 5000", () -> Perftest.latency(Verb.ATOMIC)),
            new Entry(
                    "rstream",
                    "Measures the latency and bandwidth of an rsocket, on the Netty channel",
                    List.of("rstream -T v", "rstream -T v -s localhost"),
                    Rstream::new),
            new Entry(
                    "ucmatose",
                    "Messages on any number of rdma_cm connections",
                    List.of("ucmatose -c 4", "ucmatose -c 4 -s localhost"),
                    Ucmatose::new),
            new Entry(
                    "udaddy",
                    "Datagrams to a queue pair that rdma_cm looks up",
                    List.of("udaddy", "udaddy -s localhost"),
                    Udaddy::new),
            new Entry(
                    "mckey",
                    "Datagrams to a multicast group",
                    List.of("mckey -m 239.1.2.3 -b 127.0.0.1", "mckey -m 239.1.2.3 -b 127.0.0.2 -s"),
                    Mckey::new),
            new Entry("rdma_server", "Answers one message from rdma_client", HELLO, Hello::server),
            new Entry("rdma_client", "Sends one message to rdma_server", HELLO, Hello::client));

    private Catalog() {}

    /** A command, and its example: the arguments of each command line, the server's first. */
    record Entry(String name, String summary, List<String> example, Supplier<? extends Subcommand> tool) {
        CommandLine parser(Subcommand command) {
            CommandLine line = command.parser(example);
            String operands = line.getCommandSpec().positionalParameters().stream()
                    .map(operand -> operand.arity().min() == 0
                            ? " [" + operand.paramLabel() + "]"
                            : " " + operand.paramLabel() + "...")
                    .collect(Collectors.joining());
            line.getCommandSpec()
                    .name(name)
                    .usageMessage()
                    .customSynopsis("jrxe " + name + " [OPTIONS]" + operands)
                    .description(summary + ".", "");
            return line;
        }
    }

    static @Nullable Entry find(String name) {
        return ENTRIES.stream()
                .filter(entry -> entry.name().equals(name))
                .findFirst()
                .orElse(null);
    }

    static String overview() {
        String commands = ENTRIES.stream()
                .map(entry -> "  %-18s%s".formatted(entry.name(), entry.summary()))
                .collect(Collectors.joining("\n"));
        return """
                Usage: jrxe COMMAND [OPTIONS]
                RDMA over an ordinary UDP socket. The commands have the names, options and protocols of the Linux
                programs, so the other end may be jrxe or Linux.

                %s

                jrxe COMMAND --help lists a command's options, with an example. Start with: jrxe demo""".formatted(commands);
    }

    /** A program whose client is the same command line with the server's name added. */
    private static Entry pair(String name, String summary, String options, Supplier<? extends Subcommand> tool) {
        String server = name + " " + options;
        return new Entry(name, summary, List.of(server, server + " localhost"), tool);
    }
}
