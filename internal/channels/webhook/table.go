package webhook

import (
	"context"
	"encoding/json"
	"time"

	"lemon/messages"
	"lemon/persistence"
)

// callbacksTable is keyed by the peer of a request's chat. Its name and JSON are
// part of the store's format.
var callbacksTable = persistence.NewTable[callback]("webhook-callbacks")

// callback is stored before its run is, and kept for as long as the run's receipt.
// It is no part of the route, which is shown, because the URL may hold a secret.
type callback struct {
	// URL is empty for the integration's own, which the owner can then still mend.
	URL      string          `json:"url,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	// Key is the run's idempotency key.
	Key  string `json:"key"`
	AtMs int64  `json:"atMs"`
}

// tidyEvery is also how long a callback may wait for its run to be stored.
const tidyEvery = time.Hour

func (a *adapter) remember(peer string, c callback) error {
	if err := a.Store.CheckRoom(); err != nil {
		return messages.Errorf(messages.CodeDiskFull, "%v", err)
	}
	err := a.Store.Update(func(tx *persistence.Tx) error {
		callbacksTable.Put(tx, peer, c)
		return nil
	})
	if err != nil {
		return messages.Errorf(messages.CodeUnavailable, "the request could not be stored (%v); send it again", err)
	}
	return nil
}

func (a *adapter) recall(peer string) (c callback, found bool, err error) {
	err = a.Store.View(func(tx *persistence.Tx) error {
		c, found = callbacksTable.Get(tx, peer)
		return nil
	})
	return c, found, err
}

func (a *adapter) tidyHourly(ctx context.Context) error {
	for hourly := time.Tick(tidyEvery); ; {
		if err := a.tidy(ctx, time.Now().Add(-tidyEvery).UnixMilli()); err != nil {
			return err
		}
		select {
		case <-hourly:
		case <-ctx.Done():
			return nil
		}
	}
}

// tidy forgets the callbacks from before a time whose run was refused, or is gone.
func (a *adapter) tidy(ctx context.Context, beforeMs int64) error {
	keys := map[string]string{}
	err := a.Store.View(func(tx *persistence.Tx) error {
		for peer, c := range callbacksTable.Scan(tx, persistence.Range{}) {
			keys[peer] = c.Key
		}
		return nil
	})
	// The runtime may commit, and so cannot be asked from inside a sweep.
	for peer, key := range keys {
		if _, err := a.Runtime.RunByKey(key); err == nil || messages.AsError(err).Code != messages.CodeNotFound {
			delete(keys, peer)
		}
	}
	if err != nil || len(keys) == 0 {
		return err
	}
	return callbacksTable.Sweep(ctx, a.Store, persistence.Range{}, func(tx *persistence.Tx, peer string, c callback) persistence.Verdict {
		if keys[peer] != "" && c.AtMs < beforeMs {
			callbacksTable.Delete(tx, peer)
		}
		return persistence.Continue
	})
}
