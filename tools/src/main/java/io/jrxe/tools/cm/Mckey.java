package io.jrxe.tools.cm;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.OtherOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** mckey: one program sends datagrams to a multicast group, and any number receive them. */
public final class Mckey extends MessageTool {
    // As long as the Linux program gives switches, and receivers that were started with it, to join.
    private static final long JOIN_MS = 3000;

    @Option(names = "-m", required = true, paramLabel = "GROUP", description = "The IP multicast address.")
    String groupName = "";

    @Option(names = "-s", description = "Be the sender.")
    boolean sends;

    @Option(names = "-o", description = "Join as a member that only sends.")
    boolean sendOnly;

    @Option(names = "-p", paramLabel = "SPACE", description = "The port space: 0x111.")
    @Nullable
    String space;

    @Override
    protected OtherOptions otherOptions() {
        return new OtherOptions()
                .refuse("RoCE's groups are IP's; use -m", "-M=")
                .refuse("the host's own members always get what it sends", "-l");
    }

    @Override
    void test(Cm cm) throws InterruptedException {
        requireSpace("-p", space, "0x111", "0x0111", "273");
        InetAddress group = Addresses.host(groupName);
        if (!group.isMulticastAddress()) {
            throw new Failure("-m " + groupName + " is not a multicast address");
        }
        if (sendOnly && !sends) {
            throw new Failure("-o needs -s: a member that only sends would wait for ever");
        }
        say("mckey: starting %s", sends ? "client" : "server");
        say("mckey: joining");
        while (connections.size() < connectionCount) {
            join(cm, group);
        }
        if (sends) {
            Thread.sleep(JOIN_MS);
            sendAll("initiating data transfers");
            flushAll();
        } else if (messages > 0) {
            connections.get(0).awaitMessage();
            receiveAll();
        }
        step("data transfers complete");
    }

    private void join(Cm cm, InetAddress group) throws InterruptedException {
        CmId id = cm.resolveAddress(PortSpace.UDP, new InetSocketAddress(group, 0), unchanged -> {});
        CmConnection connection = add(cm, id);
        if (sendOnly) {
            id.joinSendOnly(group);
        } else {
            id.join(group);
        }
        aim(connection, cm.await(id, CmEvent.Type.MULTICAST_JOIN));
        say("mckey: joined dgid: %s mlid 0x0 sl 0", Addresses.gidText(group));
    }
}
