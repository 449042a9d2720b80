//! The transport, pagination, and the dispatch of each protocol method.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetSkillRequestParams, GetSkillResult, Implementation, ListPromptsResult,
    ListResourcesResult, ListSkillsResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceDirectoryRequestParams, ReadResourceDirectoryResult, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{
    NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext,
};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use skills::catalog::CatalogEntry;
use skills::ops::OpsError;
use skills::ops::session::{Access, Session, SessionView};
use skills::util::parallel;

use super::changes::ChangeDetector;
use super::error::{RequestError, ServeError};
use super::tools::{self, ToolOptions};
use super::{listing, prompts, resources};

const INSTRUCTIONS: &str = "Skills are instructions for particular kinds of task. Before starting \
    a task that one fits, call load_skill. If none below fits, try search_skills. A skill grants \
    no tools and no permissions.";

const MIN_PAGE_SIZE: usize = 250;
/// Each page loads the catalog again, so a large catalog gets larger pages rather than more.
const MAX_PAGE_COUNT: usize = 8;

type Context = RequestContext<RoleServer>;
type Pagination = Option<PaginatedRequestParams>;
type Response<T> = Result<T, ErrorData>;

pub struct Server {
    session: Arc<Session>,
    options: ToolOptions,
    /// A client reads these once, when it connects.
    instructions: String,
}

impl Server {
    /// The listing goes in the instructions as well as in a tool's description: some clients
    /// never show the first to their model, and others defer the second until it is requested.
    pub fn new(session: Session, options: ToolOptions) -> Result<Self, OpsError> {
        let listing = listing::format_listing(&session.load_view()?, options.listing_budget);
        Ok(Self {
            session: Arc::new(session),
            options,
            instructions: format!("{INSTRUCTIONS}\n\n{listing}"),
        })
    }

    /// Serves until the client closes stdin. Requests take milliseconds, so one thread suffices.
    pub fn run_on_stdio(self) -> Result<(), ServeError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(async {
            match self.serve(rmcp::transport::stdio()).await {
                Ok(service) => Ok(service.waiting().await.map(drop)?),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(ServeError::Handshake(Box::new(error))),
            }
        });
        // A read of stdin cannot be cancelled, and must not be waited for.
        runtime.shutdown_background();
        result
    }

    fn load_view(&self) -> Result<SessionView<'_>, RequestError> {
        Ok(self.session.load_view()?)
    }

    /// One page of the skills with `access`, and the cursor of the next page.
    fn list_page<T: Send>(
        &self,
        pagination: Pagination,
        access: Access,
        describe_entry: impl Fn(&CatalogEntry) -> Option<T> + Sync + Send,
    ) -> Result<(Vec<T>, Option<String>), RequestError> {
        let start = match pagination.and_then(|params| params.cursor) {
            Some(cursor) => cursor.parse().map_err(|_| RequestError::InvalidCursor)?,
            None => 0,
        };
        let view = self.load_view()?;
        let page_size = view.catalog.entries.len().div_ceil(MAX_PAGE_COUNT).max(MIN_PAGE_SIZE);
        let mut entries = view.iter_skills(access).skip(start);
        let items = parallel::map(entries.by_ref().take(page_size).collect(), describe_entry);
        let next_cursor = entries.next().map(|_| (start + page_size).to_string());
        Ok((items.into_iter().flatten().collect(), next_cursor))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_prompts()
            .enable_resources()
            .enable_tool_list_changed()
            .enable_prompts_list_changed()
            .enable_resources_list_changed();
        ServerConfig::new(capabilities.enable_skills_with_directory_read().build())
            .with_server_info(Implementation::new("skills", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.instructions)
    }

    /// A client that completes the `initialize` handshake is notified without subscribing.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut detector = ChangeDetector::new(Arc::clone(&self.session));
        tokio::spawn(async move {
            loop {
                detector.wait_for_change().await;
                // A send fails only once the client has gone, which ends the process.
                let _ = context.peer.notify_tool_list_changed().await;
                let _ = context.peer.notify_prompt_list_changed().await;
                let _ = context.peer.notify_resource_list_changed().await;
            }
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        let supported = SubscriptionFilter::builder().tools_list_changed().prompts_list_changed();
        Some(requested.intersection(&supported.resources_list_changed().build()))
    }

    async fn listen(&self, context: SubscriptionContext) -> Response<()> {
        let mut detector = ChangeDetector::new(Arc::clone(&self.session));
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                () = detector.wait_for_change() => {}
            }
            // The sink rejects the notifications that the client did not subscribe to.
            let _ = context.sink().notify_tool_list_changed().await;
            let _ = context.sink().notify_prompt_list_changed().await;
            let _ = context.sink().notify_resource_list_changed().await;
        }
    }

    async fn list_tools(&self, _: Pagination, _: Context) -> Response<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(tools::list_tools(&self.session, self.options)?))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: Context,
    ) -> Response<CallToolResponse> {
        let arguments = request.arguments.unwrap_or_default();
        match tools::call_tool(&self.session, self.options, &request.name, arguments) {
            Ok(text) => Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into()),
            Err(error @ RequestError::UnknownTool(_)) => Err(error.into()),
            // A tool's failure is a result and not a protocol error, so that the model sees it.
            Err(error) => {
                Ok(CallToolResult::error(vec![ContentBlock::text(error.format_message())]).into())
            }
        }
    }

    async fn list_prompts(
        &self,
        pagination: Pagination,
        _: Context,
    ) -> Response<ListPromptsResult> {
        let (prompts, next_cursor) = self.list_page(pagination, Access::InvokeAsUser, |entry| {
            Some(prompts::describe_prompt(entry))
        })?;
        Ok(ListPromptsResult { next_cursor, ..ListPromptsResult::with_all_items(prompts) })
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Response<GetPromptResponse> {
        Ok(prompts::get_prompt(&self.session, &request)?.into())
    }

    async fn list_resources(
        &self,
        pagination: Pagination,
        _: Context,
    ) -> Response<ListResourcesResult> {
        let (resources, next_cursor) =
            self.list_page(pagination, Access::InvokeAsModel, resources::describe_resource)?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Response<ReadResourceResponse> {
        let contents = resources::read_resource(&self.load_view()?, &request.uri)?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        _: Context,
    ) -> Response<ReadResourceDirectoryResult> {
        let children = resources::list_directory(&self.load_view()?, &request.uri)?;
        Ok(ReadResourceDirectoryResult::with_all_items(children))
    }

    async fn list_skills(&self, pagination: Pagination, _: Context) -> Response<ListSkillsResult> {
        let (skills, next_cursor) =
            self.list_page(pagination, Access::InvokeAsModel, resources::build_manifest)?;
        Ok(ListSkillsResult { next_cursor, ..ListSkillsResult::with_all_items(skills) })
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        _: Context,
    ) -> Response<GetSkillResult> {
        Ok(GetSkillResult::new(resources::get_manifest(&self.load_view()?, &request.uri)?))
    }
}
