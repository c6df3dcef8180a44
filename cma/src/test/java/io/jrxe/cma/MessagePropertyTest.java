package io.jrxe.cma;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MessagePropertyTest {
    @Property(seed = "4791", tries = 200)
    void noSequenceOfMessagesHarmsAnHonestConnectionOrLeavesState(@ForAll long seed) throws InterruptedException {
        CmFuzzDriver.run(CmFuzzDriver.randomScript(seed));
    }
}
