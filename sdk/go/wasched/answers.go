package wasched

// The shapes of answer that several imports share.

import (
	"encoding/json"
	"fmt"
	"structs"

	"wasched/internal/abi"
)

type (
	maybeText  = abi.Option[abi.String]
	maybeBytes = abi.Option[abi.List[byte]]
	witLabels  = abi.List[witLabel]
)

type witLabel struct {
	_          structs.HostLayout
	key, value abi.String
}

// ask calls an import of one parameter.
func ask[A, T any](function func(A, *T), argument A) T {
	answer := abi.Answer[T]()
	function(argument, answer)
	return *answer
}

// ask0 calls an import without parameters.
func ask0[T any](function func(*T)) T {
	answer := abi.Answer[T]()
	function(answer)
	return *answer
}

// ask2 calls an import of two parameters.
func ask2[A, B, T any](function func(A, B, *T), first A, second B) T {
	answer := abi.Answer[T]()
	function(first, second, answer)
	return *answer
}

// ask3 calls an import of three parameters.
func ask3[A, B, C, T any](function func(A, B, C, *T), first A, second B, third C) T {
	answer := abi.Answer[T]()
	function(first, second, third, answer)
	return *answer
}

func liftID[T ~uint32](id abi.Option[T]) (T, bool) {
	if !id.Some {
		return 0, false
	}
	return id.Value, true
}

func liftText(text maybeText) (string, bool) {
	if !text.Some {
		return "", false
	}
	return text.Value.Text(), true
}

func liftLabels(list witLabels) map[string]string {
	labels := map[string]string{}
	for _, label := range list.Copy() {
		labels[label.key.Text()] = label.value.Text()
	}
	return labels
}

// decodeField decodes what the host found at a pointer.
func decodeField(text maybeText, pointer string, into any) (found bool, err error) {
	return decodeBytes(maybeBytes{Some: text.Some, Value: abi.List[byte](text.Value)}, pointer, into)
}

func decodeBytes(bytes maybeBytes, name string, into any) (found bool, err error) {
	if !bytes.Some {
		return false, nil
	}
	if err := json.Unmarshal(bytes.Value.Copy(), into); err != nil {
		return false, fmt.Errorf("reading %q: %w", name, err)
	}
	return true, nil
}
