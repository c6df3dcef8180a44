/** The unread events of an {@code EventFile}, and the contexts that join ids to it (Linux: {@code ucma}). */
package io.jrxe.internal.eventfile;
