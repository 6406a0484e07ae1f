package controlplane

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func TestAClientGivesUpOnAFrozenNode(t *testing.T) {
	defer func(was time.Duration) { clientPingEvery = was }(clientPingEvery)
	clientPingEvery = time.Millisecond
	frozen := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = socket.CloseNow() }()
		_ = socket.Write(t.Context(), websocket.MessageText, []byte(`{"type":"hello-ok"}`))
		<-t.Context().Done()
	}))
	t.Cleanup(frozen.Close)
	client, err := Dial(t.Context(), frozen.URL, "token")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.Call(t.Context(), "health", nil, nil); !errors.Is(err, ErrLost) {
		t.Errorf("the call ended with %v", err)
	}
}
