// Package supervisors is Erlang/OTP supervision on protoactor. It imports
// nothing else of Lemon.
//
// A tree is declared as data, a [Spec], and run by a [Tree]. Its children are
// actors ([Worker]), functions ([Task]) and other supervisors ([Spec.Child]).
//
// # Promises
//
//   - Children start in order, each after the one before has acknowledged its
//     start, and stop in reverse order, each within its deadline.
//   - A panic or runtime.Goexit in an actor or in one of its tasks ends that
//     actor with a [*Crash] that holds the stack. It never ends the process.
//   - A restart makes a new actor with an empty mailbox and a new [Ref]. It
//     begins only after the old one's message and tasks have returned, or its
//     deadline has passed.
//   - A message is delivered at most once, in the order of its sender. A call
//     is answered, or fails with [ErrNotDelivered] or [ErrUnknown] as soon as
//     the actor starts to exit.
//   - Restart intensity belongs to the supervisor. Past it, the supervisor stops
//     its children and exits, and its own supervisor takes over.
//
// Mailboxes are not bounded: limit work before it is sent.
//
// # Differences from OTP
//
//   - Go cannot kill a goroutine. An actor that ignores its context past its
//     deadline is abandoned: it is reported dead and gets no more messages, but
//     its code runs on. Fence whatever such code could write.
//   - [Ref.Kill] is an operator's act, and does not count towards intensity.
//   - A supervisor that gives up exits with [ErrTooManyRestarts], which is
//     abnormal, where OTP's exits with shutdown. So a transient one is restarted.
//   - Restarts can be delayed by a [Backoff]. OTP's are immediate.
//   - Names are unique in the whole tree, and [Tree.Lookup] finds them.
//   - A [Dynamic] supervisor's children need not be alike, and it does not wait
//     while one starts or stops: the caller does.
//   - A child added by [Ref.StartChild] is forgotten once it ends for good, and
//     [Ref.StopChild] forgets any child. There is no restart_child.
//   - A stop overtakes the mailbox, and [Stopper] is not called after a crash.
//     [Context.Cleanup] runs after every exit.
//   - Significant children work as any_significant. There is no all_significant,
//     no ignore from a start, no link other than parent to child, and no code
//     upgrade.
package supervisors
