package wasched

// Changes to the cluster. None waits: each is queued when the current call returns.

import (
	"encoding/json"
	"errors"
	"fmt"
	"structs"
	"unsafe"

	"wasched/internal/abi"
)

// Ticket stands for a queued write. Keep it under a [CycleKey], answer [Wait], and [Poll] it when asked again.
type Ticket uint64

var (
	// ErrConflict means that the object's resourceVersion or UID was not the one named, or the pod was bound elsewhere.
	ErrConflict = errors.New("conflict")
	// ErrNotFound means that the object does not exist.
	ErrNotFound = errors.New("not found")
)

// BindPod binds a pod to a node. It needs the grant `write: [pods/binding]`.
func BindPod(pod Pod, node Node) Ticket { return writesBind(pod, node) }

// Evict gives a pod the condition DisruptionTarget, then deletes it. It needs the grant `write: [pods]`.
func Evict(pod Pod, reason, message string) Ticket {
	return writesEvict(pod, reason, abi.Valid(message))
}

// Patch applies a JSON merge patch to an object. End the kind with "/status" to patch the status, and put a
// metadata.resourceVersion in the patch to make it conditional. It needs that same kind under the grant `write`.
func Patch(kind Kind, key string, mergePatch any) (Ticket, error) {
	text, err := json.Marshal(mergePatch)
	if err != nil {
		return 0, err
	}
	return writesPatch(kind, key, string(text)), nil
}

// Assume lays a JSON merge patch over an object for every plugin, from when the current call returns until the attempt
// ends. By then a write that succeeded shows in its place. It works from reserve on, and needs the kind, or its
// "/status", under the grant `write`.
func Assume(kind Kind, key string, mergePatch any) error {
	text, err := json.Marshal(mergePatch)
	if err == nil {
		writesAssume(kind, key, string(text))
	}
	return err
}

// Poll reports whether a write has ended, and its error if it failed. After a patch that succeeded, the object is
// decoded into patched, unless that is nil.
func Poll(ticket Ticket, patched any) (ended bool, err error) {
	outcome := ask(writesPoll, ticket)
	message := (*abi.String)(unsafe.Pointer(&outcome.object))
	switch outcome.kind {
	case outcomePending:
		return false, nil
	case outcomeDone:
		if patched != nil {
			_, err = decodeField(outcome.object, "the patched object", patched)
		}
		return true, err
	case outcomeConflict:
		return true, fmt.Errorf("%w: %s", ErrConflict, message.Text())
	case outcomeNotFound:
		return true, ErrNotFound
	default:
		return true, errors.New(message.Text())
	}
}

const (
	outcomePending = iota
	outcomeDone
	outcomeConflict
	outcomeNotFound
)

type witOutcome struct {
	_    structs.HostLayout
	kind uint8
	// The message of a conflict or a failure lies in the same place.
	object maybeText
}

//go:wasmimport wasched:scheduler/writes@0.1.0 bind
func writesBind(Pod, Node) Ticket

//go:wasmimport wasched:scheduler/writes@0.1.0 evict
func writesEvict(pod Pod, reason, message string) Ticket

//go:wasmimport wasched:scheduler/writes@0.1.0 patch
func writesPatch(kind Kind, key, mergePatch string) Ticket

//go:wasmimport wasched:scheduler/writes@0.1.0 poll
func writesPoll(Ticket, *witOutcome)

//go:wasmimport wasched:scheduler/writes@0.1.0 assume
func writesAssume(kind Kind, key, mergePatch string)
