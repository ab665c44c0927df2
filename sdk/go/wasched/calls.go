package wasched

// The functions that the host calls. Each copies its parameters, calls the plugin and lays out its answer.

import (
	"errors"
	"math"
	"slices"
	"strings"
	"structs"
	"time"
	"unsafe"

	"wasched/internal/abi"
)

var (
	plugin any
	cycle  = &Cycle{decoded: map[string]decoded{}}
)

// call runs a method of the plugin. A panic is left to the runtime, whose report the host puts in the log.
func call[P any](method func(P) error) Status {
	abi.Begin()
	implementation, _ := plugin.(P)
	return statusOf(method(implementation))
}

// notify is call for a method that cannot fail.
func notify[P any](method func(P)) {
	call(func(p P) error { method(p); return nil })
}

func replyStatus[P any](method func(P) error) unsafe.Pointer {
	return abi.Reply(call(method).lower())
}

func replyProgress[P any](method func(P) error) unsafe.Pointer {
	return abi.Reply(call(method).lowerProgress())
}

// The cases of a WIT result are laid out as those of an option, with the error as "some".
func replyScores(scores []int64, status Status) unsafe.Pointer {
	if status.Code != CodeSuccess {
		return abi.Reply(abi.Option[witStatus]{Some: true, Value: status.lower()})
	}
	return abi.Reply(abi.Option[abi.List[int64]]{Value: abi.Lend(scores)})
}

//go:wasmexport wasched:scheduler/lifecycle@0.1.0#init
func callInit(argsAt, argsLen uint32) unsafe.Pointer {
	args := abi.ListAt[byte](argsAt, argsLen).Copy()
	status := call(func(any) (err error) {
		if construct == nil {
			return errors.New("call wasched.Export from an init function: main never runs")
		}
		plugin, err = construct(args)
		return err
	})
	return abi.Reply(abi.Option[abi.String]{Some: status.Code != CodeSuccess, Value: abi.LendText(status.Error())})
}

//go:wasmexport wasched:scheduler/lifecycle@0.1.0#close
func callClose() {
	notify(func(p any) {
		if closer, ok := p.(interface{ Close() }); ok {
			closer.Close()
		}
	})
}

//go:wasmexport wasched:scheduler/pre-enqueue@0.1.0#pre-enqueue
func callPreEnqueue(pod Pod) unsafe.Pointer {
	return replyProgress(func(p PreEnqueuePlugin) error { return p.PreEnqueue(pod) })
}

//go:wasmexport wasched:scheduler/queue-sort@0.1.0#sort-key
func callSortKey(pod Pod, queuedAt int64) unsafe.Pointer {
	var key []int64
	notify(func(p QueueSortPlugin) { key = p.SortKey(pod, time.UnixMilli(queuedAt).UTC()) })
	return abi.Reply(abi.Lend(key))
}

//go:wasmexport wasched:scheduler/queueing-hints@0.1.0#interests
func callInterests() unsafe.Pointer {
	var interests []Interest
	notify(func(p QueueingHintsPlugin) { interests = p.Interests() })
	return abi.Reply(abi.Lower(interests, Interest.lower))
}

//go:wasmexport wasched:scheduler/queueing-hints@0.1.0#hint
func callHint(kindAt, kindLen, keyAt, keyLen, action, podsAt, podsLen uint32) unsafe.Pointer {
	change := Change{Kind: Kind(abi.TextAt(kindAt, kindLen)), Key: abi.TextAt(keyAt, keyLen), Action: Action(action)}
	pods := abi.ListAt[Pod](podsAt, podsLen).Copy()
	var helps []bool
	notify(func(p QueueingHintsPlugin) {
		var err error
		if helps, err = p.Hint(change, pods); err != nil {
			Warningf("retrying pods, since their queueing hint failed: %v", err)
		}
		if err != nil || helps == nil {
			helps = slices.Repeat([]bool{true}, len(pods))
		}
	})
	return abi.Reply(abi.Lend(helps))
}

//go:wasmexport wasched:scheduler/pre-filter@0.1.0#pre-filter
func callPreFilter(pod Pod) unsafe.Pointer {
	var only []string
	status := call(func(p PreFilterPlugin) (err error) { only, err = p.PreFilter(cycle, pod); return err })
	type names = abi.Option[abi.List[abi.String]]
	return abi.Reply(struct {
		_      structs.HostLayout
		status witStatus
		only   names
	}{status: status.lower(), only: names{Some: only != nil, Value: abi.LendTexts(only)}})
}

//go:wasmexport wasched:scheduler/pre-filter-extensions@0.1.0#add-pod
func callAddPod(pod, other Pod, node Node) unsafe.Pointer {
	return replyStatus(func(p PreFilterExtensionsPlugin) error { return p.AddPod(cycle, pod, other, node) })
}

//go:wasmexport wasched:scheduler/pre-filter-extensions@0.1.0#remove-pod
func callRemovePod(pod, other Pod, node Node) unsafe.Pointer {
	return replyStatus(func(p PreFilterExtensionsPlugin) error { return p.RemovePod(cycle, pod, other, node) })
}

//go:wasmexport wasched:scheduler/filter@0.1.0#filter
func callFilter(pod Pod, nodesAt, nodesLen uint32) unsafe.Pointer {
	nodes := abi.ListAt[Node](nodesAt, nodesLen).Copy()
	var verdicts []error
	notify(func(p FilterPlugin) {
		var err error
		if verdicts, err = p.Filter(cycle, pod, nodes); err != nil || verdicts == nil {
			verdicts = slices.Repeat([]error{err}, len(nodes))
		}
	})
	numbers, statuses := tabulate(verdicts)
	return abi.Reply(struct {
		_        structs.HostLayout
		nodes    abi.List[uint16]
		statuses abi.List[witStatus]
	}{nodes: abi.Lend(numbers), statuses: abi.Lower(statuses, Status.lower)})
}

// tabulate numbers the distinct rejections from 1, so that each crosses once. Past 65,535, further ones read as the last.
func tabulate(verdicts []error) (numbers []uint16, statuses []Status) {
	type words struct {
		code    Code
		reasons string
	}
	var (
		known      = map[words]uint16{}
		last       *Status
		lastNumber uint16
	)
	numbers = make([]uint16, len(verdicts))
	for i, verdict := range verdicts {
		if verdict == nil {
			continue
		}
		// Most filters hand one value to many nodes.
		if same, _ := verdict.(*Status); same == nil || same != last {
			status := statusOf(verdict)
			if status.Code == CodeSuccess || status.Code == CodeSkip {
				continue
			}
			key := words{status.Code, strings.Join(status.Reasons, "\x00")}
			if known[key] == 0 {
				if len(statuses) < math.MaxUint16 {
					statuses = append(statuses, status)
				}
				known[key] = uint16(len(statuses))
			}
			last, lastNumber = same, known[key]
		}
		numbers[i] = lastNumber
	}
	return numbers, statuses
}

//go:wasmexport wasched:scheduler/post-filter@0.1.0#post-filter
func callPostFilter(pod Pod) unsafe.Pointer {
	return replyStatus(func(p PostFilterPlugin) error { return p.PostFilter(cycle, pod) })
}

//go:wasmexport wasched:scheduler/pre-score@0.1.0#pre-score
func callPreScore(pod Pod, nodesAt, nodesLen uint32) unsafe.Pointer {
	nodes := abi.ListAt[Node](nodesAt, nodesLen).Copy()
	return replyStatus(func(p PreScorePlugin) error { return p.PreScore(cycle, pod, nodes) })
}

//go:wasmexport wasched:scheduler/score@0.1.0#score
func callScore(pod Pod, nodesAt, nodesLen uint32) unsafe.Pointer {
	nodes := abi.ListAt[Node](nodesAt, nodesLen).Copy()
	var scores []int64
	status := call(func(p ScorePlugin) (err error) { scores, err = p.Score(cycle, pod, nodes); return err })
	return replyScores(scores, status)
}

//go:wasmexport wasched:scheduler/normalize-score@0.1.0#normalize-score
func callNormalizeScore(pod Pod, nodesAt, nodesLen, scoresAt, scoresLen uint32) unsafe.Pointer {
	nodes, scores := abi.ListAt[Node](nodesAt, nodesLen).Copy(), abi.ListAt[int64](scoresAt, scoresLen).Copy()
	status := call(func(p NormalizeScorePlugin) error { return p.NormalizeScore(cycle, pod, nodes, scores) })
	return replyScores(scores, status)
}

//go:wasmexport wasched:scheduler/reserve@0.1.0#reserve
func callReserve(pod Pod, node Node) unsafe.Pointer {
	return replyStatus(func(p ReservePlugin) error { return p.Reserve(cycle, pod, node) })
}

//go:wasmexport wasched:scheduler/reserve@0.1.0#unreserve
func callUnreserve(pod Pod, node Node) {
	notify(func(p ReservePlugin) { p.Unreserve(cycle, pod, node) })
}

//go:wasmexport wasched:scheduler/permit@0.1.0#permit
func callPermit(pod Pod, node Node) unsafe.Pointer {
	return replyProgress(func(p PermitPlugin) error { return p.Permit(cycle, pod, node) })
}

//go:wasmexport wasched:scheduler/pre-bind@0.1.0#pre-bind
func callPreBind(pod Pod, node Node) unsafe.Pointer {
	return replyProgress(func(p PreBindPlugin) error { return p.PreBind(cycle, pod, node) })
}

//go:wasmexport wasched:scheduler/bind@0.1.0#bind
func callBind(pod Pod, node Node) unsafe.Pointer {
	return replyProgress(func(p BindPlugin) error { return p.Bind(cycle, pod, node) })
}

//go:wasmexport wasched:scheduler/post-bind@0.1.0#post-bind
func callPostBind(pod Pod, node Node) {
	notify(func(p PostBindPlugin) { p.PostBind(cycle, pod, node) })
}
