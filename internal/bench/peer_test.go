package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// forgetfulPeer never answers in its first sessions.
func forgetfulPeer(t *testing.T, silent int32) *pico {
	var sessions atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = socket.CloseNow() }()
		var message picoMessage
		for answers := sessions.Add(1) > silent; wsjson.Read(r.Context(), socket, &message) == nil; {
			if message.Payload.Content, message.Payload.Usage = answer, json.RawMessage("{}"); answers {
				_ = wsjson.Write(r.Context(), socket, message)
			}
		}
	}))
	t.Cleanup(server.Close)
	return &pico{lab: &lab{ctx: t.Context()}, address: server.Listener.Addr().String()}
}

func TestAPeerThatStrandsASessionStillHasARate(t *testing.T) {
	t.Parallel()
	if rate, err := forgetfulPeer(t, 1).rate(crowd); err != nil || rate <= 0 {
		t.Errorf("its rate is %v, with %v", rate, err)
	}
}

func TestAPeerThatAnswersNothingIsNamed(t *testing.T) {
	t.Parallel()
	if _, err := forgetfulPeer(t, crowd).rate(crowd); !errors.Is(err, errStranded) {
		t.Errorf("the error is %v", err)
	}
}
