/** RoCEv2 packets: headers read and written in place, the opcode table, PSNs and the ICRC. */
package io.jrxe.internal.wire;
