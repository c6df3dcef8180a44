package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.examples.NvmeHost;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The example host against the kernel's own NVMe-oF target, on a RAM disk. */
@AgainstLinux
class NvmeLinuxTest {
    private static final String SUBSYSTEM = "nqn.2026-12.io.jrxe:test";

    @Test
    void aBlockReachesTheDiskAndComesBack(LinuxPeer linux) throws IOException, InterruptedException {
        String target = linux.address().getHostAddress();
        linux.run(String.join(
                " && ",
                "mount -t configfs none /sys/kernel/config",
                "cd /sys/kernel/config/nvmet",
                "disk=$PWD/subsystems/" + SUBSYSTEM,
                "mkdir $disk $disk/namespaces/1 ports/1",
                "echo 1 >$disk/attr_allow_any_host",
                "echo -n /dev/ram0 >$disk/namespaces/1/device_path",
                "echo 1 >$disk/namespaces/1/enable",
                "cd ports/1",
                "echo rdma >addr_trtype",
                "echo ipv4 >addr_adrfam",
                "echo " + target + " >addr_traddr",
                "echo 4420 >addr_trsvcid",
                "ln -s $disk subsystems/disk"));
        try {
            assertThat(NvmeHost.writeAndReadBack(target, SUBSYSTEM, 3, "from a JVM"))
                    .isEqualTo("from a JVM");
            assertThat(linux.run("dd if=/dev/ram0 bs=512 skip=3 count=1 iflag=direct status=none | tr -d '\\0'"))
                    .isEqualTo("from a JVM");
            assertThatThrownBy(() -> NvmeHost.writeAndReadBack(target, "nqn.2026-12.io.jrxe:none", 3, ""))
                    .hasMessageContaining("failed with status");
        } finally {
            linux.run("rm /sys/kernel/config/nvmet/ports/1/subsystems/disk");
        }
    }
}
