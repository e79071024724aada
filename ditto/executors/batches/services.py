"""What the steps of a batch's life share."""

import pkgutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ditto.executors.budget import Budget
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.masking.masker import Masker
from ditto.network.client import HttpClient
from ditto.providers.batches import adapter_for
from ditto.providers.batches.api import BatchApi
from ditto.providers.batches.transport import Transport
from ditto.providers.client import Models
from ditto.providers.wire import ProviderError
from ditto.state.batch_events import BatchClosed, BatchEvent, BatchPolled
from ditto.state.batches import Batch, Batches, Stage
from ditto.state.events import ROOT
from ditto.workflow.settings import Settings

_RETRIES = 3


@frozen
class BatchServices:
    settings: Settings
    models: Models
    http: HttpClient
    budget: Budget
    log: RunLog
    masker: Masker
    state_folder: Path

    @property
    def batches(self) -> Batches:
        return self.log.state.batches

    def api_for(self, model: str, headers: Mapping[str, str]) -> BatchApi:
        name, _, own_name = model.partition("/")
        provider = self.settings.providers.get(name)
        if not provider or not (adapter := adapter_for(provider)):
            raise ProviderError(f"ditto.yaml no longer has a provider '{name}' with a batch API")
        api: BatchApi = pkgutil.resolve_name(adapter)(Transport(provider, self.models, self.http, headers), own_name)
        return api

    def api_of(self, batch: Batch) -> BatchApi:
        api = self.api_for(batch.model, batch.contents.headers)
        if api.transport.provider.api != batch.contents.api:
            raise ProviderError(f"it was sent with `api: {batch.contents.api}`; put that back in ditto.yaml")
        return api

    def retries_for(self, model: str) -> int:
        retries = self.settings.providers[model.partition("/")[0]].retries
        return _RETRIES if retries is None else retries

    async def record(self, event: BatchEvent) -> None:
        """Returns when the event is on disk."""
        self.log.emit(ROOT, event)
        await self.log.flush()

    def note(self, batch: Batch, polled: BatchPolled) -> None:
        polled = polled._replace(problem=self.masker.mask(polled.problem))
        if polled != batch.polled:
            self.log.emit(ROOT, polled)

    def note_fault(self, batch: Batch, fault: ProviderError) -> None:
        """A batch that cannot be reached is kept, since it may well have been paid for."""
        self.note(batch, BatchPolled(batch.name, batch.polled.done, fault.message, needs_answer=not fault.transient))

    async def close(self, batch: Batch, outcome: str, *, too_large: bool = False) -> None:
        """Deletes the uploaded requests. Results stay with the provider, in case this state folder is not kept."""
        await self.log.flush()
        with suppress(ProviderError):  # providers delete uploads themselves in the end
            api = self.api_of(batch)
            with api.reading():
                files = [batch.file] if batch.file else []
                if batch.stage is Stage.PREPARED and not files:
                    files = await api.find_files(batch.name, batch.since)
                for file in files:
                    await api.delete_file(file)
        await self.record(BatchClosed(batch.name, self.masker.mask(outcome), too_large))
