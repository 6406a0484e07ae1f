package ai

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"
)

const (
	// usageGrace bounds the wait for the usage that follows a finished reply.
	usageGrace = 5 * time.Second
	// drainGrace bounds the wait for the end of a body after its last event.
	// Only a connection whose body was read to the end can be used again.
	drainGrace    = 100 * time.Millisecond
	maxDrainBytes = 64 << 10
)

// chat speaks OpenAI's chat completions, in the dialects of the many servers
// that offer it.
type chat struct {
	*server
	config       openai.ClientConfig
	tools        chatTools
	refusesUsage atomic.Bool // the server has been seen to refuse stream_options
}

func newChat(s *server) Provider {
	config := openai.DefaultConfig(s.APIKey)
	config.BaseURL = address(s.base)
	return &chat{server: s, config: config}
}

func (c *chat) Stream(ctx context.Context, request Request, emit func(Delta)) (Message, error) {
	var mended bool
	if request.Messages, mended = pair(request.Messages); mended {
		emit(Delta{Notice: "this session's tool calls and results do not pair; the model was sent a mended copy"})
	}
	askUsage := !c.refusesUsage.Load()
	reply := &chatReply{server: c.server, emit: emit}
	message, err := c.ask(ctx, request, askUsage, reply)
	if askUsage && !reply.begun && blamesUsage(err) {
		if message, err = c.ask(ctx, request, false, &chatReply{server: c.server, emit: emit}); err == nil {
			c.refusesUsage.Store(true)
		}
	}
	if err != nil && ctx.Err() != nil {
		return Message{}, context.Cause(ctx)
	}
	return message, err
}

func blamesUsage(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && !failure.Retryable &&
		(strings.Contains(failure.Message, "stream_options") || strings.Contains(failure.Message, "include_usage"))
}

// ask makes one request.
func (c *chat) ask(ctx context.Context, request Request, askUsage bool, reply *chatReply) (Message, error) {
	ctx, dog := watch(ctx)
	defer dog.release()
	dog.allow(c.FirstTokenTimeout)

	reply.sampling = chatSampling(request, c.ID)
	exchange := &chatExchange{server: c, request: request, sampling: reply.sampling}
	config := c.config
	config.HTTPClient = exchange
	stream, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, chatOptions(askUsage))
	if err == nil {
		defer stream.Close()
		err = c.follow(stream, exchange, reply, dog)
	}
	switch {
	case err == nil:
		return reply.message(request.Model, exchange.events.ending)
	case !errors.Is(context.Cause(ctx), errSilent):
		return Message{}, err
	case reply.settled:
		return reply.message(request.Model, endedBare)
	case reply.begun:
		return Message{}, c.transient(CodeStalled, "stalled for %s in the middle of its reply; try again, or raise runtime.retry.stall_timeout_ms", c.StallTimeout)
	}
	return Message{}, c.transient(CodeStalled, "did not begin its reply within %s; try again, or raise runtime.retry.first_token_timeout_ms", c.FirstTokenTimeout)
}

// follow feeds the stream to reply until it ends.
func (c *chat) follow(stream *openai.ChatCompletionStream, exchange *chatExchange, reply *chatReply, dog *watchdog) error {
	for {
		payload, err := stream.RecvRaw()
		switch {
		case errors.Is(err, io.EOF):
			dog.allow(drainGrace)
			_, _ = io.CopyN(io.Discard, exchange.body, maxDrainBytes)
			return nil
		case err != nil && reply.settled && exchange.events.broken():
			return nil // only the usage is lost
		case err != nil:
			return err
		}
		choice, err := reply.read(payload)
		if err != nil {
			return err
		}
		if choice == nil {
			continue
		}
		dog.pause() // a slow listener is not a stalled server
		if err := reply.apply(choice); err != nil {
			return err
		}
		wait := c.StallTimeout
		if reply.settled && (wait <= 0 || wait > usageGrace) {
			wait = usageGrace
		}
		dog.allow(wait)
	}
}
