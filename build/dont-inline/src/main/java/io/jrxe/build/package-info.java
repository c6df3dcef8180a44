/** A step of the build, which no user needs. */
@NullMarked
package io.jrxe.build;

import org.jspecify.annotations.NullMarked;
