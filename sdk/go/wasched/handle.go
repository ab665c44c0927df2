package wasched

// The scheduler's handle: what a plugin can do beyond answering. These are functions rather than methods, so that the
// linker drops those that a plugin never calls, and the component needs no grant for them.

import (
	"errors"
	"structs"
	"unsafe"

	"wasched/internal/abi"
)

// WaitingPods returns the pods that a permit plugin holds, in every profile. It needs the grant `waitingPods`.
func WaitingPods() []Pod { return ask0(waitingAll).Copy() }

// PendingPlugins returns the plugins for which a pod still waits. It needs the grant `waitingPods`.
func PendingPlugins(pod Pod) []string { return abi.Texts(ask(waitingPendingPlugins, pod)) }

// Allow ends a pod's wait for this plugin, when the current call returns. It needs the grant `waitingPods`.
func Allow(pod Pod) { AllowFor(pod, PluginName()) }

// AllowFor is as [Allow], for the plugin named.
func AllowFor(pod Pod, plugin string) { waitingAllow(pod, plugin) }

// Reject ends a waiting pod's attempt as unschedulable, when the current call returns. It needs the grant `waitingPods`.
func Reject(pod Pod, message string) { waitingReject(pod, abi.Valid(message)) }

// Activate moves stuck or backing-off pods to the active queue, when the current call returns. It needs the grant
// `activate`.
func Activate(pods ...Pod) { queueActivate(unsafe.SliceData(pods), uint32(len(pods))) }

// Nomination returns the node on which a pending pod has been promised room.
func Nomination(pod Pod) (Node, bool) { return liftID(ask(nominationsOfPod, pod)) }

// NominatedPods returns the pending pods that have been promised room on a node.
func NominatedPods(node Node) []Pod { return ask(nominationsOnNode, node).Copy() }

// Nominate promises a pending pod room on a node, when the current call returns. It needs the grant `nominate`.
func Nominate(pod Pod, node Node) { nominationsSet(pod, true, node) }

// ClearNomination undoes [Nominate].
func ClearNomination(pod Pod) { nominationsSet(pod, false, 0) }

// RejectedNodes returns, in post-filter, the nodes that were rejected with this code.
func RejectedNodes(code Code) Nodes { return ask(rejectionsNodesWith, uint32(code)).Copy() }

// Rejection returns, in post-filter, which plugin rejected a node, and its verdict. The name is empty if an extender
// did, or the node lay outside a pre-filter's subset.
func Rejection(node Node) (plugin string, verdict error) {
	rejection := ask(rejectionsOfNode, node)
	if !rejection.Some {
		return "", nil
	}
	return rejection.Value.plugin.Text(), rejection.Value.status.lift()
}

// WhatIf runs, in post-filter, the profile's filters on one node as if the removed pods were off it and the added ones
// on it. Successive calls for one node cost only their difference. It needs the grant `whatIf`.
func WhatIf(node Node, removed, added []Pod) (verdict error) {
	status := abi.Answer[witStatus]()
	whatIfFilter(node, unsafe.SliceData(removed), uint32(len(removed)), unsafe.SliceData(added), uint32(len(added)), status)
	return status.lift()
}

// Candidate is a node that would fit the pod without its victims.
type Candidate struct {
	Node    Node
	Victims []Pod
	// BudgetViolations is how many of those evictions break a disruption budget.
	BudgetViolations uint32
}

// ReviewPreemption has, in post-filter, the HTTP extenders strike out candidates or change their victims. It needs the
// grant `extenders`.
func ReviewPreemption(candidates []Candidate) ([]Candidate, error) {
	lowered := make([]witCandidate, len(candidates))
	for i, c := range candidates {
		lowered[i] = witCandidate{node: c.Node, victims: abi.Lend(c.Victims), budgetViolations: c.BudgetViolations}
	}
	review := ask2(extendersReviewPreemption, unsafe.SliceData(lowered), uint32(len(lowered)))
	if review.failed {
		return nil, errors.New(abi.String(review.value).Text())
	}
	return abi.Lift(abi.List[witCandidate](review.value), func(c witCandidate) Candidate {
		return Candidate{c.node, c.victims.Copy(), c.budgetViolations}
	}), nil
}

// Event is a Kubernetes Event about a pod.
type Event struct {
	// Warning makes its type "Warning" rather than "Normal".
	Warning bool
	// Reason is why it happened and Action what the scheduler was doing, each in one UpperCamelCase word.
	Reason, Action string
	// Note is a sentence for people.
	Note string
	// Related is another pod that had a part in it, if any.
	Related *Pod
}

// Emit records an event. It needs the grant `events`.
func Emit(pod Pod, event Event) {
	var related Pod
	if event.Related != nil {
		related = *event.Related
	}
	eventsEmit(pod, event.Warning, event.Reason, event.Action, abi.Valid(event.Note), event.Related != nil, related)
}

type witRejection struct {
	_      structs.HostLayout
	plugin abi.String
	status witStatus
}

type witCandidate struct {
	_                structs.HostLayout
	node             Node
	victims          abi.List[Pod]
	budgetViolations uint32
}

type witReview struct {
	_      structs.HostLayout
	failed bool
	// The candidates, or the message.
	value abi.List[byte]
}

//go:wasmimport wasched:scheduler/waiting-pods@0.1.0 all
func waitingAll(*abi.List[Pod])

//go:wasmimport wasched:scheduler/waiting-pods@0.1.0 pending-plugins
func waitingPendingPlugins(Pod, *abi.List[abi.String])

//go:wasmimport wasched:scheduler/waiting-pods@0.1.0 allow
func waitingAllow(Pod, string)

//go:wasmimport wasched:scheduler/waiting-pods@0.1.0 reject
func waitingReject(Pod, string)

//go:wasmimport wasched:scheduler/queue@0.1.0 activate
func queueActivate(*Pod, uint32)

//go:wasmimport wasched:scheduler/nominations@0.1.0 of-pod
func nominationsOfPod(Pod, *abi.Option[Node])

//go:wasmimport wasched:scheduler/nominations@0.1.0 on-node
func nominationsOnNode(Node, *abi.List[Pod])

//go:wasmimport wasched:scheduler/nominations@0.1.0 set
func nominationsSet(Pod, bool, Node)

//go:wasmimport wasched:scheduler/rejections@0.1.0 nodes-with
func rejectionsNodesWith(uint32, *abi.List[Node])

//go:wasmimport wasched:scheduler/rejections@0.1.0 of-node
func rejectionsOfNode(Node, *abi.Option[witRejection])

//go:wasmimport wasched:scheduler/what-if@0.1.0 filter
func whatIfFilter(Node, *Pod, uint32, *Pod, uint32, *witStatus)

//go:wasmimport wasched:scheduler/extenders@0.1.0 review-preemption
func extendersReviewPreemption(*witCandidate, uint32, *witReview)

//go:wasmimport wasched:scheduler/events@0.1.0 emit
func eventsEmit(pod Pod, warning bool, reason, action, note string, isRelated bool, related Pod)
