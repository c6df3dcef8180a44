package io.jrxe.tools.perftest;

import io.jrxe.tools.common.OtherOptions;

/** The rest of perftest's options, from release 4.5 to 26.04. */
final class OtherPerftestOptions {
    private OtherPerftestOptions() {}

    static OtherOptions table() {
        return new OtherOptions()
                .ignore("times come from the clock, and the warm-up is automatic", "-F --CPU-freq --perform_warm_up")
                .ignore("RoCE has no service levels or LIDs", "-S= --sl= --dlid=")
                .ignore("all packets leave from one UDP port", "--flow_label=")
                .ignore("memory is never pinned, and the JVM chooses its pages", "--odp --use_hugepages --disable_numa")
                .ignore("they tune a NIC or its driver", """
                        -X= --vector= --use_old_post_send --disable_pcie_relaxed --no_lock --inline_recv= --cqe_poll=
                        --disable_dynamic_polling --use_ooo --no_ddp --no_enhanced_reorder --tph_mem= --cpu_id= --ph=\
                        """)
                .refuse("a device has one port", "-O --dualport --report-per-port")
                .refuse("it has no multicast; mckey has", "-g --mcg -M= --MGID= --connectionless")
                .refuse("it has no rate limiter", """
                        --rate_limit= --rate_limit_type= --rate_units= --burst_size= --typical_pkt_size= --latency_gap=\
                        """)
                .refuse("the counters are not in sysfs; use --stats", "-W= --report-counters=")
                .refuse("the ends must exchange their versions", "--dont_xchg_versions")
                .refuse("use taskset or numactl", "--pin_cores= --numa_node=")
                .refuse("it sends zeros from its own memory", """
                        --mmap= --mmap-offset= --payload_file_path= --use-null-mr --data_validation
                        --data_validation_debug""")
                .refuse("it has no GPU or device memory", """
                        --use_cuda= --use_cuda_bus_id= --use_cuda_dmabuf --use_cuda_pcie_mapping --use_data_direct
                        --cuda_mem_type= --use_musa= --use_musa_bus_id= --use_musa_dmabuf --use_musa_pcie_mapping
                        --use_rocm= --use_rocm_dmabuf --use_neuron= --use_neuron_dmabuf --use_hl= --use_mlu=
                        --use_mlu_dmabuf --use_opencl= --opencl_platform_id= --use_ib_dm_dmabuf= --gpu_touch=""")
                .refuse("it needs one vendor's NIC", """
                        --aes_xts --encrypt_on_tx --sig_before --aes_block_size= --kek_path= --credentials_path=
                        --data_enc_keys_number= --data_enc_key_app_path= --sig_offload --log_dci_streams=
                        --log_active_dci_streams= --congest_type= --unsolicited_write""")
                .refuse("it is for the raw Ethernet programs", """
                        -B= --source_mac= -E= --dest_mac= -J= --dest_ip= -j= -K= --dest_port= -k= --source_port= -Y=
                        --ethertype= -Z --server -P --client -v --mac_fwd -G --use_rss --remote_mac= --local_mac=
                        --remote_ip= --local_ip= --remote_port= --local_port= --tcp --raw_ipv6 --promiscuous --sniffer
                        --raw_mcast --flows= --flows_burst= --reply_every= --vlan_en --vlan_pcp=""");
    }
}
