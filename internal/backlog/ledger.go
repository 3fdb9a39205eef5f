package backlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"aes/internal/git"
)

// LedgerRef is the ref on the remote that holds the ledger. Only those who may push can write it.
const LedgerRef = "refs/aes-backlog/ledger"

const (
	ledgerVersion = 1
	maxLedger     = 16 << 20
	// A machine that has not renewed its lease for leaseTime is taken for dead.
	leaseTime    = 15 * time.Minute
	leaseRenewal = 5 * time.Minute
	// maxRaces bounds how often one update may lose to other machines.
	maxRaces = 20
)

// Ledger is what the machines of a backlog share.
type Ledger struct {
	V int `json:"v"`
	// Claims holds each issue that was ever taken, by number.
	Claims map[int]Claim `json:"claims"`
	// Machines holds when each live machine last said so.
	Machines map[string]time.Time `json:"machines"`
	// Day is the date, in UTC, on which SpentThatDay was spent.
	Day          string  `json:"day"`
	SpentThatDay float64 `json:"spent_usd"`
}

// Claim is a machine's hold on an issue.
type Claim struct {
	Spec    string `json:"spec"`
	Machine string `json:"machine"`
	// Pool names the machines that can go on with the run. See [Runner.Pool].
	Pool  string `json:"pool,omitempty"`
	State State  `json:"state"`
	// Round counts how often the issue has been taken anew.
	Round int `json:"round"`
	// Labeled is when the label was set that the run obeys.
	Labeled time.Time `json:"labeled"`
	// TextKey identifies the text as it was taken.
	TextKey string `json:"text_key,omitempty"`
	// Paused is set while the backlog itself has stopped the run.
	Paused bool    `json:"paused,omitempty"`
	Spent  float64 `json:"spent_usd,omitempty"`

	Pull    int    `json:"pull,omitempty"`
	PullURL string `json:"pull_url,omitempty"`
	// PullSeen identifies the pull request's situation as the run was last started on it.
	PullSeen string `json:"pull_seen,omitempty"`

	// Shown identifies what the comment says.
	Shown string `json:"shown,omitempty"`
	// Asked identifies what that comment asks. Only the comments after AskedAfter answer it.
	Asked      string `json:"asked,omitempty"`
	AskedAfter int64  `json:"asked_after,omitempty"`
	// Heard is the last comment that the run has been given, or that was passed over.
	Heard int64 `json:"heard,omitempty"`
}

func (c Claim) isOpen() bool { return c.State == Working || c.State == Waiting }

func dayOf(now time.Time) string { return now.UTC().Format(time.DateOnly) }

// spentToday is what all machines have booked on the day of now.
func (l *Ledger) spentToday(now time.Time) float64 {
	if l.Day < dayOf(now) {
		return 0
	}
	return l.SpentThatDay
}

// put stores a claim, and books what its run has spent since it was last stored.
func (l *Ledger) put(number int, claim Claim, now time.Time) {
	added := claim.Spent - l.Claims[number].Spent
	if added > 0 {
		l.SpentThatDay = l.spentToday(now) + added
		l.Day = max(l.Day, dayOf(now))
	}
	l.Claims[number] = claim
}

// waiting counts the issues that wait for a person, on all machines.
func (l *Ledger) waiting() int {
	count := 0
	for _, claim := range l.Claims {
		if claim.State == Waiting {
			count++
		}
	}
	return count
}

func (l *Ledger) isAlive(machine string, now time.Time) bool {
	return now.Sub(l.Machines[machine]) < leaseTime
}

// renew says that a machine lives, unless it has said so of late.
func (l *Ledger) renew(machine string, now time.Time) {
	if now.Sub(l.Machines[machine]) > leaseRenewal {
		l.Machines[machine] = now.UTC().Truncate(time.Second)
	}
}

func (l Ledger) clone() Ledger {
	claims := map[int]Claim{}
	maps.Copy(claims, l.Claims)
	machines := map[string]time.Time{}
	maps.Copy(machines, l.Machines)
	l.V = ledgerVersion
	l.Claims = claims
	l.Machines = machines
	return l
}

// ledgerStore is the ledger as it was last read from the remote, or written to it.
type ledgerStore struct {
	Ledger
	repo   *git.Repo
	remote string
	commit string // "" if the remote has no ledger
}

func (s *ledgerStore) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	commit, err := s.repo.Remotes().Ref(ctx, s.remote, LedgerRef)
	if err == nil && commit != "" && commit != s.commit {
		commit, err = s.repo.Remotes().Fetch(ctx, s.remote, LedgerRef)
	}
	if err != nil {
		return fmt.Errorf("cannot read the backlog's ledger from %s: %w", s.remote, err)
	}
	if commit == s.commit {
		return nil
	}
	var read Ledger
	if commit != "" {
		read, err = s.read(commit)
	}
	if err == nil {
		s.Ledger = read
		s.commit = commit
	}
	return err
}

func (s *ledgerStore) read(commit string) (Ledger, error) {
	var read Ledger
	data, err := s.repo.Objects().CommitBlob(commit, maxLedger)
	if err == nil {
		err = json.Unmarshal(data, &read)
	}
	if err != nil {
		return read, fmt.Errorf("%s on %s is damaged: delete it, and take the label off the issues that are done: %w", LedgerRef, s.remote, err)
	}
	if read.V > ledgerVersion {
		return read, fmt.Errorf("%s on %s was written by a newer aes: upgrade this one", LedgerRef, s.remote)
	}
	return read, nil
}

// remoteTimeout bounds one read or write of the ledger.
const remoteTimeout = 2 * time.Minute

// update changes the ledger on the remote. The push expects the version that was
// changed, so if another machine was quicker, change is called again on its version.
func (s *ledgerStore) update(ctx context.Context, change func(*Ledger) error) error {
	for range maxRaces {
		next := s.clone()
		if err := change(&next); err != nil {
			return err
		}
		err := s.write(ctx, next)
		if !errors.Is(err, git.ErrMoved) {
			return err
		}
		if err := s.refresh(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("other machines keep changing %s", LedgerRef)
}

func (s *ledgerStore) write(ctx context.Context, next Ledger) error {
	before, beforeErr := json.Marshal(s.clone())
	after, afterErr := json.Marshal(next)
	if err := errors.Join(beforeErr, afterErr); err != nil || bytes.Equal(before, after) {
		return err
	}
	// A push that is cut short leaves the ledger unknown, so it outlasts an interrupt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), remoteTimeout)
	defer cancel()
	commit, err := s.repo.Objects().BlobCommit(ctx, after, "", "Update the backlog's ledger")
	if err == nil {
		err = s.repo.Remotes().Swap(ctx, s.remote, LedgerRef, s.commit, commit)
	}
	if err != nil {
		return fmt.Errorf("cannot push the backlog's ledger to %s: %w", s.remote, err)
	}
	s.Ledger = next
	s.commit = commit
	return nil
}
